# What differs between the ways to build and install: where the libraries are, and where files go.
fs = import('fs')

# libyaml is linked in, since the module can load no library.
yaml = dependency('', required: false)
yaml_prefixes = [get_option('libyaml')]
if get_option('libyaml') == ''
    yaml = cc.find_library('yaml', static: true, has_headers: 'yaml.h', required: false)
    conda_prefix = run_command('printenv', 'CONDA_PREFIX', check: false).stdout().strip()
    yaml_prefixes = conda_prefix == '' ? ['/usr/local'] : [conda_prefix, '/usr/local']
endif
foreach prefix : yaml_prefixes
    if not fs.is_absolute(prefix)
        error('-Dlibyaml needs an absolute path, not ' + prefix)
    endif
    foreach archive : [prefix / 'lib/libyaml.a', prefix / 'lib64/libyaml.a']
        if not yaml.found() and fs.is_file(archive) and fs.is_file(prefix / 'include/yaml.h')
            # Searched last: the prefix's other headers must not hide the compiler's own.
            yaml = declare_dependency(
                compile_args: ['-idirafter', prefix / 'include'],
                dependencies: cc.find_library('yaml', static: true, dirs: fs.parent(archive)),
            )
        endif
    endforeach
endforeach
yaml_advice = '''
  Debian, Ubuntu:  apt-get install libyaml-dev
  conda:           conda install -c conda-forge yaml, and build with that environment active
  Fedora, others:  put the file that subprojects/libyaml.wrap names in subprojects/packagecache/
  For another prefix, give meson -Dlibyaml=PREFIX, or pip -Csetup-args=-Dlibyaml=PREFIX'''
if not yaml.found() and get_option('libyaml') != ''
    error('there is no lib/libyaml.a and include/yaml.h under ' + yaml_prefixes[0] + yaml_advice)
elif not yaml.found()
    wrap = subproject('libyaml', required: false)
    if not wrap.found()
        error('cudaaudit needs libyaml, which is not installed and could not be downloaded' + yaml_advice)
    endif
    yaml = declare_dependency(
        include_directories: wrap.get_variable('headers'),
        link_with: static_library(
            'yaml',
            wrap.get_variable('sources'),
            include_directories: wrap.get_variable('headers'),
            c_args: [wrap.get_variable('defines'), freestanding, '-w'],
            gnu_symbol_visibility: 'hidden',
            pic: true,
        ),
    )
endif

# Only the command uses cJSON, so the system's shared library will do. A portable command may need
# nothing but glibc, and Debian has no libcjson.a, so it compiles its own.
cjson = dependency('', required: false)
if not get_option('portable')
    cjson = dependency('libcjson', version: '>=1.7.13', method: 'pkg-config', required: false)
endif
cjson_advice = '''
  Put the file that subprojects/cjson.wrap names in subprojects/packagecache/, or use the system's:
  Debian, Ubuntu:  apt-get install libcjson-dev pkg-config
  Fedora:          dnf install cjson-devel
  For the system's, give meson -Dportable=false, or pip -Csetup-args=-Dportable=false'''
if not cjson.found()
    wrap = subproject('cjson', required: false)
    if not wrap.found()
        error('cudaaudit needs cJSON, which could not be downloaded' + cjson_advice)
    endif
    cjson = wrap.get_variable('cjson')
endif
meson.add_dist_script('add-libraries')

portable = []
if get_option('portable')
    portable = declare_dependency(
        link_whole: static_library('portable', 'portable.c', c_args: '-fno-lto'),
        link_args: [
            '-Wl,--wrap=__libc_start_main,--wrap=stat64,--wrap=lstat64,--wrap=fstatat64',
            '-Wl,--wrap=__isoc23_sscanf,--wrap=__isoc23_strtol,--wrap=__isoc23_strtoull',
        ],
    )
endif

if get_option('wheel')
    # meson-python maps datadir to the environment's prefix, and libdir to a private directory
    # inside site-packages, which the command could not find without asking Python.
    module_directory = get_option('datadir') / 'lib'
    data_directory = get_option('datadir') / 'share'
    man_directory = get_option('datadir') / 'share/man'
    bin_to_lib = '../lib'
else
    module_directory = get_option('libdir')
    data_directory = get_option('datadir')
    man_directory = get_option('mandir')
    bin_to_lib = run_command(
        'realpath',
        '-ms',
        '--relative-to=' + get_option('prefix') / get_option('bindir'),
        get_option('prefix') / module_directory,
        check: true,
    ).stdout().strip()

    # ldconfig reads only files named lib*, and enters this one under its soname, cudaaudit.so.
    install_symlink('libcudaaudit.so', pointing_to: 'cudaaudit.so', install_dir: module_directory)
    meson.add_install_script('update-loader-cache', get_option('prefix') / module_directory)
endif
