// The dependency file of -MD and -MMD, as nvcc makes it from the line markers of the preprocessed sources.
#include "link/compile/steps.h"

#include "base/file.h"

// nvcc lists each file that has a line marker for its line 1, whether that came from #include or from #line.
// A marker reads `# 1 "a.h" 1`, followed by 3 for a system header. With -g there is one for the working
// folder too, which ends in a slash.
static void add_headers(Table *headers, const char *text, bool with_system) {
  for (const char *at = text; (at = strstr(at, "\n# 1 \""));) {
    const char *name = at + strlen("\n# 1 \"");
    at = strchrnul(name, '\n');
    const char *end = memrchr(name, '"', (size_t)(at - name));
    if (end && *name != '<' && end[-1] != '/' && (with_system || !memchr(end, '3', (size_t)(at - end))))
      table_add(headers, copy_text(name, (size_t)(end - name)), NULL);
  }
}

bool write_dependencies(const CompileSteps *steps, const NvccLine *line, const char *source,
                        const char *target) {
  Table files = {0};
  table_add(&files, source, NULL);
  EACH_REF(step, steps->steps)
    if (step->kind == PREPROCESS)
      add_headers(&files, file_text(step->output), has_option(line, "--generate-dependencies-with-compile"));
  Strings names = {0}, rules = {0};
  EACH_REF(file, files.entries) {
    if (strpbrk(file->key, "\\$#:\t\"")) return false;
    PUSH(names, replace_all(file->key, " ", "\\ "));
    if (names.count > 1 && has_option(line, "--generate-dependency-targets"))
      ADD(&rules, "\n", LAST(names), ":\n");
  }
  write_file(step_of_kind(steps, LIST_DEPENDENCIES)->output,
             bytes_of_text(format("%s : %s\n%s", target, join(names, " \\\n    "), join(rules, ""))));
  return true;
}
