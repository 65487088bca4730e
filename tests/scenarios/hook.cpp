extern "C" int hook() { return 50000; }
