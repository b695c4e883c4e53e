project('cjson', 'c', version: '1.7.18')

cjson = declare_dependency(
    include_directories: include_directories('.', is_system: true),
    link_with: static_library('cjson', 'cJSON.c', c_args: '-w'),
)
