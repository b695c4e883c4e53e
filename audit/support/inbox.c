#include "audit/support/inbox.h"

#include <string.h>

#include "base/faults.h"
#include "base/sys.h"
#include "base/text.h"
#include "host/object.h"
#include "host/symbols.h"

#define QUOTED(name) #name
#define NAME_OF(name) QUOTED(name)

/* For a Python that never gets round to reading. */
enum {
    MOST_LETTERS = 1000
};

static Inbox own;

/* Written by the auditing instance, as this one is loaded. */
__attribute__((visibility("default"))) Inbox *INBOX_LINK;

Inbox *inbox(void)
{
    return INBOX_LINK ? INBOX_LINK : &own;
}

bool inbox_is_anothers(void)
{
    return inbox() != &own;
}

void inbox_offer(const struct link_map *map)
{
    Object object;
    object_of_loaded(&object, map->l_addr, map->l_ld);
    if (!equal(object_entry_string(&object, DT_SONAME), "cudaaudit.so"))
        return;
    Symbols symbols;
    symbols_read(&symbols, &object);
    const Elf64_Sym *symbol = symbols_find(&symbols, NAME_OF(INBOX_LINK));
    if (symbol)
        *(Inbox **)(map->l_addr + symbol->st_value) = &own;
}

bool inbox_is_preferred(void)
{
    return __atomic_load_n(&own.notify, __ATOMIC_ACQUIRE) &&
           __atomic_load_n(&own.redirections, __ATOMIC_RELAXED) > 0;
}

void inbox_post(const char *text, bool shown, bool *say_again)
{
    void (*notify)(void) = __atomic_load_n(&own.notify, __ATOMIC_ACQUIRE);
    if (!notify || (shown && !say_again) ||
        __atomic_load_n(&own.count, __ATOMIC_RELAXED) >= MOST_LETTERS)
        return;
    size_t size = sizeof(Letter) + strlen(text) + 1;
    Letter *letter = sys_map_memory(size);
    if (!letter)
        return;
    letter->size = size;
    letter->thread = SYS(gettid);
    letter->shown = shown;
    letter->say_again = say_again;
    memcpy(letter->text, text, size - sizeof(Letter));
    while (!__atomic_compare_exchange_n(&own.newest, &letter->next, letter, false, __ATOMIC_RELEASE,
                                        __ATOMIC_RELAXED))
        continue;
    __atomic_add_fetch(&own.count, 1, __ATOMIC_RELAXED);
    if (!shown)
        notify();
}

Letter *inbox_take(void)
{
    Letter *oldest = NULL;
    Letter *letter = __atomic_exchange_n(&inbox()->newest, NULL, __ATOMIC_ACQUIRE);
    while (letter) {
        Letter *earlier = letter->next;
        letter->next = oldest;
        oldest = letter;
        letter = earlier;
        __atomic_sub_fetch(&inbox()->count, 1, __ATOMIC_RELAXED);
    }
    return oldest;
}

Letter *letter_discard(Letter *letter)
{
    Letter *next = letter->next;
    SYS(munmap, letter, letter->size);
    return next;
}
