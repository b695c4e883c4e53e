#include "cli/common/activation.h"

#include <string.h>

#include "base/map.h"
#include "base/path.h"
#include "base/quote.h"
#include "base/text.h"
#include "cli/common/output.h"
#include "cli/common/saving.h"
#include "host/environment.h"
#include "host/files.h"
#include "host/links.h"

#define BEGIN "# >>> cudaaudit >>>\n"
#define END "# <<< cudaaudit <<<\n"
#define FORMAT "2"

/* In these, @M is the module's quoted path, @V a variable that keeps LD_AUDIT's old state, and @O
 * the code that turns the module off.
 *
 * Once the module is uninstalled, ld.so complains at the start of every program. So an interactive
 * shell looks for it before each prompt. Others may have added to bash's PROMPT_COMMAND since,
 * which is why our line stays there, and does nothing once the function has gone. Some
 * sites make that variable read-only. */
typedef struct {
    const char *venv_script;
    const char *conda_script;
    const char *function_start; /* of the venv's `deactivate` */
    const char *on;
    const char *off;
} Shell;

static const Shell shells[] = {
    {
        .venv_script = "bin/activate",
        .conda_script = "cudaaudit.sh",
        .function_start = "deactivate ()",
        .on = "case \":${LD_AUDIT-}:\" in\n"
              "*[:/]cudaaudit.so:* | *[:/]libcudaaudit.so:*) ;;\n"
              "*)\n"
              "    if [ -r @M ]; then\n"
              "        export @V=\"was${LD_AUDIT+:$LD_AUDIT}\"\n"
              "        export LD_AUDIT=\"${LD_AUDIT:+$LD_AUDIT:}\"@M\n"
              "        case $-:${BASH_VERSION+bash}${ZSH_VERSION+zsh} in\n"
              "        *i*:bash | *i*:zsh)\n"
              "            _cudaaudit_watch() {\n"
              "                [ ! -r @M ] || return 0\n"
              "@O"
              "            }\n"
              "            case ${PROMPT_COMMAND-}${precmd_functions-}:${ZSH_VERSION+zsh} in\n"
              "            *_cudaaudit_watch*) ;;\n"
              "            *:zsh) eval 'precmd_functions+=(_cudaaudit_watch)' ;;\n"
              "            *) ! (PROMPT_COMMAND=) 2>/dev/null || "
              "PROMPT_COMMAND=\"${PROMPT_COMMAND-}\n"
              "declare -F _cudaaudit_watch >/dev/null && _cudaaudit_watch\" ;;\n"
              "            esac\n"
              "            ;;\n"
              "        esac\n"
              "    else\n"
              "        echo 'cudaaudit: the module has gone; run \"cudaaudit enable\" again' >&2\n"
              "    fi\n"
              "    ;;\n"
              "esac\n",
        .off = "case \"${@V-}\" in\n"
               "was) unset LD_AUDIT ;;\n"
               "was:*) export LD_AUDIT=\"${@V#was:}\" ;;\n"
               "esac\n"
               "[ -z \"${@V-}\" ] || unset -f _cudaaudit_watch 2>/dev/null || :\n"
               "unset @V\n",
    },
    {
        .venv_script = "bin/activate.fish",
        .conda_script = "cudaaudit.fish",
        .function_start = "function deactivate",
        .on = "if string match -qr '[:/](lib)?cudaaudit[.]so:' -- \":$LD_AUDIT:\"\n"
              "else if test -r @M\n"
              "    set -gx @V was\n"
              "    set -q LD_AUDIT; and set -gx @V \"was:$LD_AUDIT\"\n"
              "    test -n \"$LD_AUDIT\"; and set -gx LD_AUDIT \"$LD_AUDIT:\"@M\n"
              "    or set -gx LD_AUDIT @M\n"
              "    function _cudaaudit_watch --on-event fish_postexec\n"
              "        test -r @M; and return\n"
              "@O"
              "    end\n"
              "else\n"
              "    echo 'cudaaudit: the module has gone; run \"cudaaudit enable\" again' >&2\n"
              "end\n",
        .off = "if set -q @V\n"
               "    set -e LD_AUDIT\n"
               "    test \"$@V\" = was; or set -gx LD_AUDIT (string sub -s 5 -- \"$@V\")\n"
               "    set -e @V\n"
               "    functions -e _cudaaudit_watch\n"
               "end\n",
    },
};

typedef struct {
    Arena *arena;
    const char *prefix;
    const char *module;
    List *changes;
} Editor;

/* Unlike sh, fish gives a backslash meaning between single quotes. */
static const char *fish_word(Arena *arena, const char *string)
{
    Text text = {.arena = arena};
    for (; *string; string++)
        text_format(&text, *string == '\\' || *string == '\'' ? "\\%c" : "%c", *string);
    return format(arena, "'%s'", text_string(&text));
}

/* conda's environments may be stacked. A venv takes another's place, and must undo its work. */
static const char *state_variable(const Editor *editor)
{
    Arena *arena = editor->arena;
    return is_venv(arena, editor->prefix)
               ? "_CUDAAUDIT_VENV"
               : format(arena, "_CUDAAUDIT_%08x", hash_string(path_real(arena, editor->prefix)));
}

static void expand(const Editor *editor, const Shell *shell, const char *code, Text *text)
{
    Arena *arena = editor->arena;
    for (; *code; code++) {
        if (*code != '@')
            text_add_bytes(text, code, 1);
        else if (*++code == 'V')
            text_add(text, state_variable(editor));
        else if (*code == 'O')
            expand(editor, shell, shell->off, text);
        else
            text_add(text, (shell == shells ? shell_word : fish_word)(arena, editor->module));
    }
}

static const char *block(const Editor *editor, const Shell *shell, const char *code)
{
    Text text = {.arena = editor->arena};
    text_format(&text, BEGIN "# format " FORMAT ", module %s\n", editor->module);
    expand(editor, shell, code, &text);
    text_add(&text, END);
    return text_string(&text);
}

/* NULL if a block has lost its end. */
static const char *without_blocks(Arena *arena, const char *script)
{
    Text text = {.arena = arena};
    for (const char *start; (start = strstr(script, BEGIN));) {
        const char *end = strstr(start, "\n" END);
        const char *next = strstr(start + 1, BEGIN);
        if (!end || (next && next < end))
            return NULL;
        text_add_bytes(&text, script, (size_t)(start - script));
        script = end + strlen("\n" END);
    }
    text_add(&text, script);
    return text_string(&text);
}

static const char *insert_after(Arena *arena, const char *script, const char *line_start,
                                const char *addition)
{
    const char *line = script ? strstr(script, format(arena, "\n%s", line_start)) : NULL;
    const char *end = line ? strchr(line + 1, '\n') : NULL;
    return end ? format(arena, "%.*s%s%s", (int)(end + 1 - script), script, addition, end + 1)
               : NULL;
}

static void plan(Editor *editor, const char *path, const char *before, const char *after)
{
    plan_change(editor->arena, editor->changes,
                (Change){.path = path, .earlier = before, .content = after});
}

/* Every venv's script defines `deactivate`, and calls it once to clear an earlier activation. */
static bool plan_venv(Editor *editor, const Shell *shell)
{
    Arena *arena = editor->arena;
    const char *path = path_join(arena, editor->prefix, shell->venv_script);
    bool failed = false;
    const char *before = read_for_change(arena, path, &failed);
    if (!before && !failed && editor->module && shell == shells) {
        complain("there is no %s to hook", path);
        return false;
    }
    if (!before)
        return !failed;
    const char *after = without_blocks(arena, before);
    if (after && editor->module) {
        after = insert_after(arena, after, shell->function_start, block(editor, shell, shell->off));
        after = insert_after(arena, after, "deactivate nondestructive",
                             block(editor, shell, shell->on));
    }
    if (!after)
        complain("%s is not laid out as venv, virtualenv or uv write it; nothing was changed",
                 path);
    plan(editor, path, before, after);
    return after != NULL;
}

static bool plan_conda(Editor *editor, const Shell *shell, const char *directory, const char *code)
{
    Arena *arena = editor->arena;
    const char *path =
        format(arena, "%s/etc/conda/%s/%s", editor->prefix, directory, shell->conda_script);
    bool failed = false;
    const char *before = read_for_change(arena, path, &failed);
    /* Whatever the user has added to the file stays. */
    const char *rest = without_blocks(arena, before ? before : "");
    if (!rest)
        complain("%s has a cudaaudit block with no end; nothing was changed", path);
    if (!rest || failed)
        return false;
    const char *after =
        format(arena, "%s%s", editor->module ? block(editor, shell, code) : "", rest);
    plan(editor, path, before, *after ? after : NULL);
    return true;
}

bool activation_plan(Arena *arena, const char *prefix, const char *module, List *changes)
{
    if (module && !is_line_of_text(module)) {
        complain("the module's path, %s, has characters that a script cannot hold", module);
        return false;
    }
    Editor editor = {.arena = arena, .prefix = prefix, .module = module, .changes = changes};
    for (const Shell *shell = shells; shell < shells + COUNT_OF(shells); shell++) {
        bool planned = is_venv(arena, prefix)
                           ? plan_venv(&editor, shell)
                           : plan_conda(&editor, shell, "deactivate.d", shell->off) &&
                                 plan_conda(&editor, shell, "activate.d", shell->on);
        if (!planned)
            return false;
    }
    return true;
}

const char *activation_module(Arena *arena, const char *prefix)
{
    const char *script = is_venv(arena, prefix)
                             ? shells->venv_script
                             : format(arena, "etc/conda/activate.d/%s", shells->conda_script);
    const char *line =
        strstr(file_text(arena, path_join(arena, prefix, script), (size_t)1 << 20), BEGIN);
    line = line ? after_prefix(line, BEGIN "# format ") : NULL;
    line = line && read_number(&line) > 0 ? after_prefix(line, ", module ") : NULL;
    return line ? string_slice(arena, line, strcspn(line, "\n")) : NULL;
}
