// What cudasep-link does with a host link's command. It tells launchers from the compiler, lets a command
// with no device code run unchanged, and hands the rest to the link's stages (link/link.h).
#pragma once
#include "link/cmdline/settings.h"

typedef struct {
  Strings driver;    // the compiler or linker, after any launchers
  Strings words;     // its arguments, with response files read in
  Strings unchanged; // the whole command, to run if there is nothing to do
  bool adds_runtimes;
} HostCommand;

// Takes the launchers and the compiler off the front of `words`.
Strings take_driver(Strings *words);

_Noreturn void act_as_linker(Settings settings, HostCommand command);
