# The unit tests always run under AddressSanitizer and UndefinedBehaviorSanitizer.
sanitizers = ['-fsanitize=address,undefined', '-fno-sanitize-recover=all']

sanitized_core = static_library(
    'sanitized_core',
    core_sources,
    'fake_disk.c',
    include_directories: include,
    dependencies: yaml,
    c_args: [sanitizers, '-O1'],
)

foreach name : ['catalog', 'decision', 'decision_properties', 'host', 'policy']
    test(
        name,
        executable(
            'test_' + name,
            'test_' + name + '.c',
            include_directories: include,
            dependencies: dependency('cmocka'),
            link_with: sanitized_core,
            c_args: sanitizers,
            link_args: sanitizers,
        ),
    )
endforeach
