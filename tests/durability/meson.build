# Preloaded ahead of any sanitizer's runtime, so it is built without one.
shared_module('faults', 'faults.c', override_options: ['b_sanitize=none', 'b_lto=false'],
              c_args: '-U_FILE_OFFSET_BITS', dependencies: cc.find_library('dl', required: false))
