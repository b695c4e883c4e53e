# The module, with a way to fail its system calls and allocations.
shared_library(
    'faulty',
    'inject.c',
    objects: module.extract_all_objects(recursive: false),
    name_prefix: '',
    include_directories: include,
    link_with: core,
    c_args: freestanding,
    link_args: [module_arguments['link_args'], '-Wl,--wrap=sys_call6,--wrap=arena_alloc'],
)
