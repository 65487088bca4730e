repo:
  namespace: cudasep
  api: v2.0
