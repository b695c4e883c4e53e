core_sources += files(
    'advice.c',
    'causes.c',
    'json_fields.c',
    'labels.c',
    'reasons.c',
    'remedy.c',
)
