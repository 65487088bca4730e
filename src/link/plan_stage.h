// The third stage of a link: decides which modules it holds (link/plan/plan.h), and which host symbols it
// binds (policy/rule.h). It changes no file.
#pragma once
#include "link/input_stage.h"
#include "link/nvidia/device_link.h"
#include "link/plan/bindings.h"

Plan plan_link(const LinkInputs *in);
// Plans again if a device link of nvcc's on the line is stale. Finding that out runs nvlink, so it is put off
// until cudasep is sure to take part in the link.
Plan final_plan(const LinkInputs *in, Plan plan);

DeviceLink device_link_for(const LinkInputs *in, const Plan *plan); // how NVIDIA's tools are to run

// The binding rule's question, from the line and the settings.
BindingQuestion binding_question(const LinkInputs *in);

bool defers_device_link(const LinkInputs *in, const Plan *plan);
bool has_cuda_libraries(const Plan *plan); // on the line
