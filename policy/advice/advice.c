#include "policy/advice/advice.h"

#include <string.h>

#include "base/arena.h"
#include "base/quote.h"
#include "base/text.h"
#include "policy/advice/hint.h"
#include "policy/advice/labels.h"

void advice_add(Context *context, Advice *advice, const char *label, const Copy *copy,
                const char *note)
{
    Evidence *evidence = ARENA_NEW(context->scratch, Evidence);
    if (evidence)
        *evidence = (Evidence){label, copy, note};
    list_add(context->scratch, &advice->evidence, evidence);
}

const char *advice_text(Context *context, const Advice *advice)
{
    Arena *scratch = context->scratch;
    int width = 0;
    FOR_EACH (const Evidence, evidence, &advice->evidence) {
        int length = (int)strlen(copy_version_text(context, evidence->copy));
        width = length > width ? length : width;
    }
    Text text = {.arena = scratch};
    text_add(&text, printable(scratch, advice->headline));
    FOR_EACH (const Evidence, evidence, &advice->evidence) {
        text_format(&text, "\n  %-9s  %-*s  %s", evidence->label, width,
                    copy_version_text(context, evidence->copy),
                    printable(scratch, path_for_reader(context, evidence->copy->path)));
        if (evidence->note)
            text_format(&text, "  (%s)", printable(scratch, evidence->note));
    }
    const char *hint = hint_text(context, advice->remedy);
    if (hint)
        text_format(&text, "\n  hint: %s", printable(scratch, hint));
    return text_string(&text);
}
