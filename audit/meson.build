subdir('glibc')
subdir('harm')
subdir('support')

audit_sources += files(
    'arrivals.c',
    'hooks.c',
    'mapped_copies.c',
    'notices.c',
    'pin.c',
    'records.c',
    'requests.c',
)

# Without these the compiler would turn the loop in memset into a call to memset.
no_builtins = cc.get_supported_arguments('-ffreestanding', '-fno-tree-loop-distribute-patterns')

module_arguments = {
    'sources': audit_sources,
    'c_args': [freestanding, no_builtins],
    'link_args': [
        '-nostdlib',
        '-Wl,--gc-sections',
        '-Wl,-z,now',
        # After stepping aside, the constructor restores the environment before others read it.
        '-Wl,-z,initfirst',
        '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
    ],
    'link_depends': files('exports.map'),
}
