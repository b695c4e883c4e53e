#include "policy/decide/rule_pin.h"

bool rule_pin(const Rules *rules)
{
    return rules->pin && rules->mode == MODE_ENFORCE;
}
