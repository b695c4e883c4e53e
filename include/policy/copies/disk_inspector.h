/* Answers the rules' questions about one survey's copies, from the disk. */
#pragma once

#include "base/list.h"
#include "policy/copies/context.h"
#include "policy/copies/query.h"
#include "policy/copies/survey.h"
#include "policy/decide/inspector.h"

typedef struct {
    Inspector inspector; /* first, so that its functions can find the rest */
    Survey survey;
    List imports; /* what the requester takes from the library */
} DiskInspector;

/* Leaves out `bad_dependency`, which takes whole decisions to answer. */
void disk_inspector_start(DiskInspector *disk, Context *context, const Query *query);

Survey *survey_of(Inspector *inspector);
