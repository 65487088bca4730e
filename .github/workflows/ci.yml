name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 180
    steps:
      # Without git the checkout would have no history, and tests build earlier releases from it.
      - name: Install what the actions need
        run: apt-get -qq update && apt-get -qq install --no-install-recommends bzip2 ca-certificates git
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - name: Lint and test
        run: git config --global --add safe.directory '*' && .ci/run
