core_sources += files(
    'advice.c',
    'causes.c',
    'hint.c',
    'installer.c',
    'json_fields.c',
    'labels.c',
    'package_remedies.c',
    'reasons.c',
    'remedy.c',
)
