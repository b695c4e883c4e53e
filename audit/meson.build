audit_sources = files(
    'arrivals.c',
    'harm/aside.c',
    'harm/command.c',
    'harm/demand.c',
    'harm/dtv.c',
    'harm/harm.c',
    'harm/image.c',
    'harm/relax.c',
    'harm/restart.c',
    'harm/room.c',
    'harm/start.c',
    'harm/tell.c',
    'hooks.c',
    'messages.c',
    'module.c',
    'nolibc.c',
    'notices.c',
    'pin.c',
    'records.c',
    'requests.c',
    'trace.c',
    'yaml_libc.c',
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
