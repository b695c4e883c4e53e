project(
    'cudaaudit',
    'c',
    version: '0.1.0',
    license: 'MIT',
    meson_version: '>=0.61',
    default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized'],
)

cc = meson.get_compiler('c')
add_project_arguments(
    '-D_GNU_SOURCE',
    '-DCUDAAUDIT_VERSION="@0@"'.format(meson.project_version()),
    cc.get_supported_arguments(
        '-Wconversion',
        '-Wformat=2',
        '-Wmissing-prototypes',
        '-Wshadow',
        '-Wstrict-prototypes',
        '-Wundef',
        '-Wvla',
        '-Wwrite-strings',
        '-Wno-missing-field-initializers',
    ),
    language: 'c',
)
include = include_directories('include')

# What goes into the module may call nothing in libc, whatever a distribution's defaults are.
freestanding = cc.get_supported_arguments(
    '-fno-stack-protector',
    '-U_FORTIFY_SOURCE',
    '-Wp,-U_FORTIFY_SOURCE',
    '-ffunction-sections',
    '-fdata-sections',
    '-mno-outline-atomics',
)

subdir('host')

core = static_library(
    'core',
    host_sources,
    include_directories: include,
    c_args: freestanding,
    gnu_symbol_visibility: 'hidden',
    pic: true,
)
