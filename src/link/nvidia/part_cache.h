// What an incremental link keeps in the cache, and under which keys: the summary of each module's symbols,
// which saves reading its code again, the linked image of each part, and the stub.
#pragma once
#include "link/nvidia/fast_link.h"

// Gives each module its summary. Those that the cache lacks are made side by side.
void load_summaries(Modules modules, size_t job_limit);

// Stands for the toolkit, and for all that its commands are told besides the inputs. False if a tool is a
// script, which could tell the real one more.
bool recipe_digest(Toolkit *toolkit, const Recipe *recipe, Digest *digest);

// Says whether the cache had the image, and then fills it in.
bool load_image(Digest recipe, ImageLink *image);
void store_image(Digest recipe, const ImageLink *image);
