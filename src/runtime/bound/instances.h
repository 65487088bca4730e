// Each context has an *instance* of a bound image, whose tables must hold that context's addresses before a
// kernel runs there. They are filled once, and nothing is done at later launches.
#pragma once
#include "runtime/joined/loader.h"

// Makes the image ready in this thread's context. False after a failure, which has been explained once.
CARRIED bool prepare_image(JoinedImage *image, bool for_launch);

// Code that cudasep does not see may launch an image's kernels: by a handle that was asked for, or by an
// address. Such an image is *eager*: any call from a joined file prepares it, and so does opening it.
CARRIED void make_eager(JoinedImage *image);
CARRIED void prepare_eager_images(void);
CARRIED void prepare_opened_images(void);
