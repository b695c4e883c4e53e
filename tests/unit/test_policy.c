#include <string.h>

#include "base/arena.h"
#include "base/list.h"
#include "base/text.h"
#include "base/version.h"
#include "host/process.h"
#include "policy/catalog/names.h"
#include "policy/config/document.h"
#include "policy/config/parse.h"
#include "policy/config/policy.h"
#include "unit.h"

static Arena arena;
static Likeness likeness;

static Policy parse_bytes(const char *bytes, size_t size)
{
    static char home[] = "HOME=/home/me";
    static char site[] = "SITE=/opt/site";
    Process process;
    process_imagine(&process, &arena, "", (char *[]){home, site, NULL});
    Text content = {.arena = &arena};
    text_add_bytes(&content, bytes, size);
    return policy_parse(&arena, &process, "/work dir/p.yaml", &content, &likeness);
}

static Policy parse(const char *text)
{
    return parse_bytes(text, strlen(text));
}

static void add_places(Text *text, const char *key, const List *places)
{
    static const char *const words[] = {"auto", "env", "system", "newest"};
    FOR_EACH (const Place, place, places)
        text_format(text, "%s=%s ", key,
                    place->kind == PLACE_DIRECTORY ? place->directory : words[place->kind]);
}

/* A library's rules in one line, or the policy's error. */
static const char *summary(Policy policy, const char *stem)
{
    if (policy.error)
        return policy.error;
    Rules rules = policy_rules(&policy, catalog_find(stem));
    Text text = {.arena = &arena};
    add_places(&text, "prefer", &rules.prefer);
    add_places(&text, "forbid", &rules.forbid);
    if (rules.require.major)
        text_format(&text, "major=%d ", rules.require.major);
    if (rules.require.at_least.count)
        text_format(&text, "at_least=%s ", version_text(&arena, rules.require.at_least));
    text_format(&text, "%s%s%s", rules.refuse_duplicates ? "refuse " : "", rules.pin ? "pin " : "",
                (const char *[]){"enforce", "observe", "off"}[rules.mode]);
    return text_string(&text);
}

TEST(empty_file_is_the_built_in_policy)
{
    const char *texts[] = {"",      "\n", "# nothing\n",
                           "---\n", "{}", "cudaaudit: 1\nprefer: auto\nforbid:\nlibraries:\n"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_string_equal(summary(parse(texts[i]), "cudart"), "pin enforce");
        assert_string_equal(summary(parse(texts[i]), "nccl"), "enforce");
    }
}

TEST(each_key_of_a_library_replaces_the_one_above)
{
    Policy policy = parse("prefer: env\nrequire: {major: 12, at_least: 12.5}\nforbid: system\n"
                          "duplicates: refuse\nlibraries:\n"
                          "  nccl: {prefer: [/opt/nccl, env], forbid: []}\n"
                          "  cudnn_ops: {mode: observe}\n"
                          "  cudnn: {require: {at_least: 9.10}}\n"
                          "  cufile: {pin: true}\n"
                          "  cupti: ignore\n");
    assert_string_equal(summary(policy, "nvJitLink"),
                        "prefer=env forbid=system major=12 at_least=12.5 refuse enforce");
    assert_string_equal(summary(policy, "cublas"),
                        "prefer=env forbid=system major=12 refuse enforce");
    assert_string_equal(summary(policy, "nccl"),
                        "prefer=/opt/nccl prefer=env major=12 refuse enforce");
    assert_string_equal(summary(policy, "cudnn_graph"),
                        "prefer=env forbid=system at_least=9.10 refuse enforce");
    assert_string_equal(summary(policy, "cudnn_ops"),
                        "prefer=env forbid=system at_least=9.10 refuse observe");
    assert_true(policy_rules(&policy, catalog_find("cufile_rdma")).pin);
    assert_int_equal(policy_rules(&policy, catalog_find("cupti")).mode, MODE_OFF);
    assert_string_equal(summary(policy, "cuda"), "enforce");
}

TEST(directories_expand)
{
    Policy policy = parse("prefer: [lib/, ./a b/é/, ~/cuda, '${SITE}/lib', $SITE, ../up, /a$/b]");
    assert_string_equal(summary(policy, "nccl"),
                        "prefer=/work dir/lib prefer=/work dir/a b/é prefer=/home/me/cuda "
                        "prefer=/opt/site/lib prefer=/opt/site prefer=/up prefer=/a$/b enforce");
}

#define CLEAN "prefer=env forbid=system major=12 at_least=12.5 enforce"

TEST(files_as_people_type_them_give_the_clean_result)
{
    const char *texts[] = {
        "prefer: [env]\nforbid: [system]\nrequire: {major: 12, at_least: 12.5}\nlibraries: "
        "{cudart: {pin: false}}\n",
        "prefer: env\r\nforbid: system\r\nrequire:\r\n  major: 12\r\n  at_least: 12.5\r\npin: "
        "no\r\n",
        "\xef\xbb\xbfPrefer: ENV\nFORBID: System\nRequire: {Major: '12', At_Least: \"12.5\"}\nPin: "
        "False",
        "---\nprefer:\n- env\nforbid: system # why\nrequire: {major: 12.x, at_least: "
        "v12.5}\nlibraries: {libcudart: {pin: off}}\n...\n",
        "{\"prefer\": \"env\", \"forbid\": \"system\", \"require\": {\"major\": \"cu12\", "
        "\"at_least\": 12.5},\n"
        " \"libraries\": {\"libcudart.so.12\": {\"pin\": false}}}",
        "x-base: &base {prefer: system, forbid: system}\nlibraries:\n  CUDART:\n    <<: *base\n    "
        "prefer: env\n    pin: false\n"
        "    require: &r {major: CUDA 12.0, at_least: 12.5}\n  nvrtc: {require: *r}\n",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_string_equal(summary(parse(texts[i]), "cudart"), CLEAN);

    for (int form = 0; form < 4; form++) {
        bool big_endian = form & 1;
        Text wide = {.arena = &arena};
        text_add(&wide, form < 2 ? "" : big_endian ? "\xfe\xff" : "\xff\xfe");
        for (const char *at = texts[1]; *at; at++)
            text_add_bytes(&wide, big_endian ? (char[]){0, *at} : (char[]){*at, 0}, 2);
        assert_string_equal(summary(parse_bytes(wide.data, wide.length), "cudart"), CLEAN);
    }
}

static void assert_error(const char *text, const char *expected)
{
    Policy policy = parse(text);
    assert_string_equal(policy.error ? policy.error : "none",
                        format(&arena, "/work dir/p.yaml:%s", expected));
    assert_int_equal(policy.general.prefer.count + policy.sections.count, 0);
}

TEST(mistakes_are_named_with_their_place)
{
    const char *cases[][2] = {
        {"prefer: env\nforbids: system", "2:1: unknown key 'forbids'; did you mean 'forbid'?"},
        {"mode: strict", "1:7: unknown mode 'strict'; expected enforce, observe or off"},
        {"prefer: evn",
         "1:9: unknown place (a directory has a / in it) 'evn'; did you mean 'env'?"},
        {"forbid: newest",
         "1:9: unknown place (a directory has a / in it) 'newest'; expected env or system"},
        {"prefer:env", "1:1: put a space after the colon in 'prefer:env'"},
        {"prefer: /a, /b", "1:9: a list needs brackets: [/a, /b]"},
        {"prefer: [[env]]", "1:10: expected a word or directory here, not a list"},
        {"prefer: ${NOPE}/lib", "1:9: the variable NOPE is not set"},
        {"prefer: ${SITE/lib", "1:9: a variable is written ${NAME}"},
        {"prefer: ~you/lib", "1:9: only your own home can be written with ~"},
        {"- prefer: env", "1:1: expected keys and values here, such as 'prefer: env'"},
        {"require: 12", "1:10: expected keys and values here, such as 'major: 12'"},
        {"require: {major: 12.8}",
         "1:18: '12.8' is not a CUDA major; write 'major: 12' and 'at_least: 12.8'"},
        {"require: {major: cu128}",
         "1:18: 'cu128' is not a CUDA major; write 'major: 12' and 'at_least: 12.8'"},
        {"require: {major: 2}",
         "1:18: '2' is not a CUDA major; expected a number such as 12, or env"},
        {"require:\n  at_least: 12,5", "2:13: '12,5' is not a version; expected one such as 12.5"},
        {"require: {at_least: cu128}", "1:21: write 'cu128' with its dot, as 12.8"},
        {"libraries: {cudrt: ignore}", "1:13: unknown library 'cudrt'; did you mean 'cudart'?"},
        {"libraries: {cudart: skip}", "1:21: unknown word for a library 'skip'; expected ignore"},
        {"libraries: {cuda: {prefer: env}}",
         "1:20: the driver belongs to the machine; 'prefer' cannot apply"},
        {"libraries:\n  cudart: ignore\n  libcudart: ignore",
         "3:3: duplicate key 'libcudart'; the first is on line 2"},
        {"prefer: env\nPrefer: system", "2:1: duplicate key 'Prefer'; the first is on line 1"},
        {"require:\n\tmajor: 12", "2:1: a tab is used for indentation; YAML allows only spaces"},
        {"prefer: env\n---\nmode: off",
         "2:1: a second YAML document starts here; a policy is one document"},
        {"```yaml\nprefer: env\n```", "1:1: a Markdown fence has been pasted in; delete this line"},
        {"prefer:\302\240env\nmode: off", "1:8: this is a no-break space; type a plain one"},
        {"prefer: *site", "1:9: no anchor &site comes before this alias"},
        {"prefer: &a [*a]", "1:13: no anchor &a comes before this alias"},
        {"prefer: \"/a\\0b\"", "1:9: a value holds a NUL character"},
        {"\nprefer: /caf\xe9/x", "2:14: invalid trailing UTF-8 octet; save the file as UTF-8 text"},
        {"new: 1\ncudaaudit: 2", "2:12: format 2 needs a newer cudaaudit; this one reads format 1"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_error(cases[i][0], cases[i][1]);
}

static const char *repeated(const char *piece, size_t times)
{
    Text text = {.arena = &arena};
    while (times--)
        text_add(&text, piece);
    return text_string(&text);
}

TEST(limits_are_kept)
{
    assert_null(parse(repeated("#", POLICY_LARGEST)).error);
    assert_error(repeated("#", POLICY_LARGEST + 1), "1:1: the file is larger than 256 KiB");
    assert_error(repeated("[", 100000), "1:17: nested more than 16 deep");
    Text bomb = {.arena = &arena};
    text_add(&bomb, "x-0: &a0 [env]\n");
    for (int i = 1; i < 40; i++)
        text_format(&bomb, "x-%d: &a%d [%s]\n", i, i, repeated(format(&arena, "*a%d,", i - 1), 10));
    assert_error(bomb.data, "5:23: more than 10000 values, counting what aliases expand to");
}

TEST(likeness_is_told_even_of_a_file_that_does_not_parse)
{
    parse("\xef\xbb\xbf"
          "cudaaudit: 1\nprefer: [");
    assert_true(likeness.has_format_key && likeness.has_rule_key);
    parse("{cudaaudit: 1}");
    assert_true(likeness.has_format_key);
    parse("version: 2\nmode: strict\nrules:\n  cudaaudit: 1\n  preferred: x\n");
    assert_false(likeness.has_format_key || likeness.has_rule_key);
    parse("# only\n");
    assert_true(likeness.is_empty);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(empty_file_is_the_built_in_policy),
        cmocka_unit_test(each_key_of_a_library_replaces_the_one_above),
        cmocka_unit_test(directories_expand),
        cmocka_unit_test(files_as_people_type_them_give_the_clean_result),
        cmocka_unit_test(mistakes_are_named_with_their_place),
        cmocka_unit_test(limits_are_kept),
        cmocka_unit_test(likeness_is_told_even_of_a_file_that_does_not_parse),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
