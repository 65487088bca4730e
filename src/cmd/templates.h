// cudasep new: starts a project from a template.
#pragma once

void list_templates(void);
void copy_template(const char *name, const char *destination);
