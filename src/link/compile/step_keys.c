#include "link/compile/step_keys.h"

#include "base/file.h"
#include "base/scratch.h"
#include "base/spawn.h"
#include "format/ptx.h"
#include <ctype.h>
#include <sys/stat.h>

static bool is_plain_assembly_flag(const char *flag) {
  return MATCHES_ONE_OF(flag, "-arch=*", "-m64", "-o", "--compile-only", "-O[0-4]", "-g", "-w",
                        "--generate-line-info", "*-maxrregcount*", "--dont-merge-basicblocks",
                        "--return-at-end", "*-fmad*", "-Werror", "--warning-as-error", "*-warn-*",
                        "--disable-warnings", "-dlcm=*", "-dscm=*");
}

// A line table records each source's time and size, unless the PTX gives them.
static void digest_sources_in_line_table(Digest *key, const char *ptx) {
  while (*ptx && (ptx = strstr(ptx + 1, PTX_FILE_LINE))) {
    Strings pieces = split(text_before(ptx + 1, "\n"), '"');
    struct stat status;
    if (pieces.count != 2 || stat(pieces.items[1], &status) != 0) continue;
    digest_number(key, (uint64_t)status.st_size);
    digest_number(key, (uint64_t)status.st_mtime);
  }
}

bool assembly_key(const CompileStep *step, const char *toolkit_version, const char *ptx_file, Digest *key) {
  *key = digest_of_text("ptxas 2");
  EACH(word, step->argv) digest_text(key, without_scratch_names(word));
  digest_text(key, toolkit_version);
  const char *ptx = file_text(ptx_file);
  digest_text(key, ptx);
  digest_sources_in_line_table(key, ptx);
  return digest_program(key, step->argv.items[0]) &&
         ALL(word, step->argv, *word != '@' && (*word != '-' || is_plain_assembly_flag(word)));
}

static Bytes take_line(Bytes *text) {
  const unsigned char *end = memchr(text->data, '\n', text->size);
  Bytes line = bytes_of(text->data, end ? (size_t)(end - text->data) + 1 : text->size);
  *text = bytes_from(*text, line.size);
  return line;
}

// A line marker reads: # 12 "a.h" 2 3. The flag 3 says that warnings are off, as in a system header.
static bool is_line_marker(Bytes line) {
  return line.size > 2 && bytes_start_with(line, "# ") && isdigit(line.data[2]);
}

static bool marks_system_header(Bytes marker) {
  const unsigned char *name_end = memrchr(marker.data, '"', marker.size);
  return name_end && memchr(name_end, '3', marker.size - (size_t)(name_end - marker.data));
}

// Hashes preprocessed host code so that an edit inside a kernel does not change the key. cudafe++ keeps each
// token on its source line, so a longer kernel shifts the host code after it. This ignores line numbers,
// indentation and line breaks between statements. It does keep which tokens come from a system header, since
// that decides on warnings.
static void digest_without_layout(Digest *key, Bytes text) {
  unsigned char *tokens = allocate_large(text.size + 1), *end = tokens;
  bool is_system = false, was_system = false;
  while (text.size) {
    Bytes line = take_line(&text);
    if (is_line_marker(line)) {
      is_system = marks_system_header(line);
      continue;
    }
    while (line.size && *line.data == ' ') line = bytes_from(line, 1);
    while (line.size && line.data[line.size - 1] <= ' ') line.size--;
    if (!line.size) continue;
    if (is_system != was_system) *end++ = 0; // the dropped marker has left room for this byte
    was_system = is_system;
    end = mempcpy(end, line.data, line.size);
    if (*line.data == '#' || !strchr(";{}", end[-1])) *end++ = '\n';
  }
  digest_bytes(key, bytes_of(tokens, (size_t)(end - tokens)));
  release(tokens);
}

// cudafe++ leaves the bodies of device functions between "#if 0" and "#endif".
static bool is_in_device_code(Bytes line, bool was_in) {
  return bytes_start_with(line, "#if 0") || (was_in && !bytes_start_with(line, "#endif"));
}

// The preprocessor changes columns, so those are taken from its input.
static void digest_columns(Digest *key, Bytes source) {
  for (bool is_device_code = false; source.size;) {
    Bytes line = take_line(&source);
    is_device_code = is_in_device_code(line, is_device_code);
    if (!is_device_code) digest_bytes(key, line);
  }
}

// A raw string starts as R"(, or with a word before the bracket.
static bool may_have_raw_string(Bytes text) {
  const unsigned char *end = text.data + text.size;
  for (const unsigned char *at = text.data; (at = memmem(at, (size_t)(end - at), "R\"", 2));) {
    for (at += 2; at < end && !strchr("()\" \n", *at);) at++;
    if (at < end && *at == '(') return true;
  }
  return false;
}

// Whether line and column numbers can affect the object or the messages. They do with debug information, and
// always with clang, which puts them into the names of lambdas and into OpenMP's strings. A raw string may
// hold line breaks that matter.
static bool depends_on_places(const RealCompile *real, Bytes text) {
  return real->is_clang || real->has_debug_info || may_have_raw_string(text) ||
         bytes_contain(text, "__builtin_LINE") || bytes_contain(text, "__builtin_FILE") ||
         bytes_contain(text, "__builtin_COLUMN") || bytes_contain(text, "__builtin_source_location");
}

bool host_key(const RealCompile *real, const char *source, const char *preprocessed, Digest *key) {
  Bytes text = map_file(preprocessed);
  *key = real->identity;
  digest_text(key, "host compile 2");
  if (depends_on_places(real, text)) {
    digest_bytes(key, text);
    digest_columns(key, map_file(source));
  } else {
    digest_without_layout(key, text);
  }
  if (real->is_clang && real->has_debug_info) digest_bytes(key, map_file(source)); // it records a checksum
  return !bytes_contain(text, ".incbin") && !bytes_contain(text, ".include ") &&
         !bytes_contain(text, ".include\\");
}

Digest outline_key(const char *source) {
  Bytes text = map_file(source);
  unsigned char *outline = allocate_large(text.size + 1), *end = outline;
  for (bool is_device_code = false; text.size;) {
    Bytes line = take_line(&text);
    is_device_code = is_in_device_code(line, is_device_code);
    if (is_device_code || *line.data == '#') continue;
    for (size_t i = 0; i < line.size; i++)
      if (line.data[i] > ' ') *end++ = line.data[i];
  }
  Digest key = digest_of_text("outline 1");
  digest_bytes(&key, bytes_of(outline, (size_t)(end - outline)));
  release(outline);
  return key;
}
