// Where the files that come with the programs are, in an installation or in a checkout.
#pragma once

const char *makefile_path(void);
const char *templates_folder(void);
