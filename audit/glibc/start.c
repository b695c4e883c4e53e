#include "audit/glibc/start.h"

#include "base/text.h"

Elf64_auxv_t *start_aux_entry(const Start *start, uint64_t type)
{
    char **end = start->envp;
    while (*end)
        end++;
    while (!*end) /* unsetenv leaves more than one */
        end++;
    Elf64_auxv_t *entry = (Elf64_auxv_t *)end;
    while (entry->a_type != AT_NULL && entry->a_type != type)
        entry++;
    return entry;
}

uint64_t start_aux(const Start *start, uint64_t type)
{
    const Elf64_auxv_t *entry = start_aux_entry(start, type);
    return entry->a_type == type ? entry->a_un.a_val : 0;
}

const char *variable_value(const char *entry, const char *name)
{
    const char *rest = after_prefix(entry, name);
    return rest && *rest == '=' ? rest + 1 : NULL;
}

List start_variable_list(const Start *start, const char *name)
{
    List filled = {0};
    for (char **entry = start->envp; *entry; entry++) {
        List pieces = string_split(start->arena, variable_value(*entry, name), ":");
        FOR_EACH (const char, piece, &pieces)
            if (*piece)
                list_add(start->arena, &filled, piece);
    }
    return filled;
}
