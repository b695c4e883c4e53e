# Only the parser. packaging/meson.build compiles it, with the flags that the module needs.
project('libyaml', version: '0.2.5')

sources = files('src/api.c', 'src/parser.c', 'src/reader.c', 'src/scanner.c')
headers = include_directories('include', is_system: true)
defines = [
    '-DYAML_VERSION_MAJOR=0',
    '-DYAML_VERSION_MINOR=2',
    '-DYAML_VERSION_PATCH=5',
    '-DYAML_VERSION_STRING="0.2.5"',
]
