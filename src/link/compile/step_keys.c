#include "link/compile/step_keys.h"

#include "base/file.h"
#include "base/scratch.h"
#include "base/spawn.h"
#include "format/ptx.h"
#include <sys/stat.h>

static bool is_plain_assembly_flag(const char *flag) {
  return MATCHES_ONE_OF(flag, "-arch=*", "-m64", "-o", "--compile-only", "-O[0-4]", "-g", "-w",
                        "--generate-line-info", "*-maxrregcount*", "--dont-merge-basicblocks",
                        "--return-at-end", "*-fmad*", "-Werror", "--warning-as-error", "*-warn-*",
                        "--disable-warnings", "-dlcm=*", "-dscm=*");
}

static bool is_plain_host_flag(const char *flag) {
  if (MATCHES_ONE_OF(flag, "-W[alp],*", "-mllvm*", "-fno-profile*")) return false;
  return MATCHES_ONE_OF(flag, "-[cxow]", "-[DUIOWm]*", "-g", "-g[0-3]", "-ggdb*", "-gdwarf*", "-std=*",
                        "-isystem*", "-iquote*", "-pthread", "-pedantic*", "-pipe", "-f[Pp][Ii][CcEe]",
                        "-fno-*", "-f*-sections", "-fvisibility*", "-frandom-seed=*", "-f*-prefix-map=*",
                        "-fopenmp*", "-ffast-math", "-fwrapv", "-ffp-contract=*", "-fstrict-*",
                        "-fstack-protector*", "-fstack-clash-protection", "-frtti", "-fcf-protection*",
                        "-f*exceptions", "-fomit-frame-pointer", "-f*unwind-tables", "-funroll-loops",
                        "-fdiagnostics-color*", "-fpermissive", "-fsigned-char", "-ftemplate-depth*");
}

bool is_self_contained(const CompileStep *step) {
  EACH(word, step->argv) {
    if (*word == '@') return false;
    if (*word == '-' && !(step->kind == ASSEMBLE ? is_plain_assembly_flag(word) : is_plain_host_flag(word)))
      return false;
  }
  return true;
}

static void digest_file_status(Digest *key, const char *path) {
  struct stat status = {0};
  if (path) stat(path, &status);
  digest_text(key, format("%jd %jd", (intmax_t)status.st_size, (intmax_t)status.st_mtime));
}

static Digest command_key(const CompileStep *step) {
  Digest key = digest_of_text("compile step 1");
  digest_file_status(&key, step->argv.items[0]);
  EACH(word, step->argv) digest_text(&key, replace_all(word, scratch_folder(), ""));
  return key;
}

Digest assembly_key(const CompileStep *step, const char *toolkit_version, const char *ptx_file) {
  Digest key = command_key(step);
  digest_text(&key, toolkit_version);
  const char *ptx = file_text(ptx_file);
  digest_text(&key, ptx);
  // A line table records each source's time and size, unless the PTX gives them.
  while (*ptx && (ptx = strstr(ptx + 1, PTX_FILE_LINE))) {
    Strings pieces = split(text_before(ptx + 1, "\n"), '"');
    if (pieces.count == 2) digest_file_status(&key, pieces.items[1]);
  }
  return key;
}

// Without debug information, lines that have only moved make the same object.
Strings host_input_command(const CompileStep *step, const char *output) {
  Strings argv = with_value(step->argv, "-o", output);
  ADD(&argv, "-E", "-v", "-w");
  if (!word_with_prefix(argv, "-g")) PUSH(argv, "-P");
  return argv;
}

// cudafe++ keeps tokens on their lines, so a longer kernel moves the line breaks around it.
static Bytes without_line_breaks(Bytes text) {
  unsigned char *joined = allocate_large(text.size + 1), *end = joined;
  for (size_t i = 0; i < text.size; i++) {
    if (text.data[i] != '\n') {
      *end++ = text.data[i];
      continue;
    }
    while (i + 1 < text.size && text.data[i + 1] == ' ') i++;
    if (end > joined && !strchr(";{}\n", end[-1])) *end++ = '\n';
  }
  return bytes_of(joined, (size_t)(end - joined));
}

// What -v prints names the compiler's build, and spells out -march=native.
bool host_key(const CompileStep *step, const char *input_file, const char *printed, Digest *key) {
  Bytes input = map_file(input_file);
  *key = command_key(step);
  digest_file_status(key, find_program("as"));
  digest_text(key, replace_all(printed, scratch_folder(), ""));
  digest_bytes(key, word_with_prefix(step->argv, "-g") || bytes_contain(input, "R\"(")
                        ? input
                        : without_line_breaks(input));
  // These give places in the source, after the preprocessor has run.
  if (bytes_contain(input, "__builtin_LINE") || bytes_contain(input, "__builtin_FILE") ||
      bytes_contain(input, "__builtin_COLUMN") || bytes_contain(input, "__builtin_source_location"))
    digest_bytes(key, map_file(step->argv.items[step->argv.count - 3]));
  return !bytes_contain(input, ".incbin") && !bytes_contain(input, ".include ") &&
         !bytes_contain(input, ".include\\");
}

// cudafe++ leaves the bodies of device functions between "#if 0" and "#endif".
Digest outline_key(const char *front_end_output) {
  Bytes text = map_file(front_end_output);
  unsigned char *outline = allocate_large(text.size + 1), *end = outline;
  bool is_device_code = false;
  while (text.size) {
    const unsigned char *line_end = memchr(text.data, '\n', text.size);
    Bytes line = bytes_of(text.data, line_end ? (size_t)(line_end - text.data) + 1 : text.size);
    text = bytes_from(text, line.size);
    if (bytes_start_with(line, "#if 0") || bytes_start_with(line, "#endif"))
      is_device_code = line.data[1] == 'i';
    if (is_device_code || *line.data == '#') continue;
    for (size_t i = 0; i < line.size; i++)
      if (line.data[i] > ' ') *end++ = line.data[i];
  }
  Digest key = digest_of_text("outline 1");
  digest_bytes(&key, bytes_of(outline, (size_t)(end - outline)));
  release(outline);
  return key;
}
