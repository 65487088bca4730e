// The functions through which the pool's host code reaches the device. LIBRARY is a or b, and NUMBER 1 or 2.
#pragma once
#define API __attribute__((visibility("default")))
#define JOIN(a, b) a##b
#define NAMED(a, b) JOIN(a, b)
#define OWN(name) NAMED(name, LIBRARY)

void set_by_upload(int value), set_by_stream(int value), set_by_kernel(int value), set_by_address(int value);
int common_read(), common_bump(), next_number(), overridable();
int OWN(own_read_)(), OWN(header_bump_)(), OWN(header_set_and_read_)(int value);
