scdoc = find_program('scdoc', native: true, required: get_option('man-pages'))
if scdoc.found()
    foreach page : ['cudaaudit.1', 'cudaaudit-policy.5']
        custom_target(
            page,
            input: page + '.scd',
            output: page,
            command: scdoc,
            feed: true,
            capture: true,
            install: true,
            install_dir: man_directory / ('man' + page.split('.')[-1]),
        )
    endforeach
endif
