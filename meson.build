project(
    'cudaaudit',
    'c',
    version: '0.1.0',
    license: 'MIT',
    meson_version: '>=0.61',
    # Without dpkg-dev meson's own choice of libdir is lib64, which Debian's ldconfig does not read.
    default_options: ['c_std=c11', 'warning_level=2', 'buildtype=debugoptimized', 'libdir=lib'],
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
# clang turns memcmp into bcmp, and link-time optimisation drops the module's own memcpy before the
# compiler has added its calls to it.
freestanding = cc.get_supported_arguments(
    '-fno-builtin-bcmp',
    '-fno-builtin-stpcpy',
    '-fno-lto',
    '-fno-stack-protector',
    '-U_FORTIFY_SOURCE',
    '-Wp,-U_FORTIFY_SOURCE',
    '-ffunction-sections',
    '-fdata-sections',
    '-mno-outline-atomics',
)

subdir('packaging')

core_sources = []
audit_sources = []
cli_sources = []
subdir('base')
subdir('host')
subdir('policy')
subdir('audit')
subdir('cli')

core = static_library(
    'core',
    core_sources,
    include_directories: include,
    dependencies: yaml,
    c_args: freestanding,
    gnu_symbol_visibility: 'hidden',
    pic: true,
)

# Both are built here at the top, so that the command finds the module beside itself.
module = shared_library(
    'cudaaudit',
    kwargs: module_arguments,
    name_prefix: '',
    include_directories: include,
    link_with: core,
    gnu_symbol_visibility: 'hidden',
    install: true,
    install_dir: module_directory,
)

command = executable(
    'cudaaudit',
    cli_sources,
    include_directories: include,
    link_with: core,
    dependencies: [cjson, portable],
    link_args: ['-Wl,--push-state,--no-as-needed', '-l:libdl.so.2', '-Wl,--pop-state'],
    c_args: '-DBIN_TO_LIB="@0@"'.format(bin_to_lib),
    install: true,
)

install_data(
    'cli/completion.bash',
    rename: 'cudaaudit',
    install_dir: data_directory / 'bash-completion/completions',
)

if get_option('wheel')
    subdir('python')
endif
subdir('docs/man')
cmocka = dependency('cmocka', required: get_option('tests'))
subdir('tests/unit', if_found: cmocka)
subdir('tests/faults', if_found: cmocka)
