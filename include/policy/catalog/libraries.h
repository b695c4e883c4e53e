/* The table of NVIDIA's libraries. A new library is one row. */
#pragma once

#include <stddef.h>

typedef enum {
    /* Part of the toolkit: from CUDA 13 its wheel has no -cuN suffix. */
    TRAIT_TOOLKIT = 1 << 0,
    /* Its version is CUDA's own: the top-level at_least applies, and so does the rule on probing.
     */
    TRAIT_CUDA_VERSION = 1 << 1,
    /* A named copy gives way to the environment's even when none is loaded. */
    TRAIT_ONE_PER_PROCESS = 1 << 2,
    TRAIT_PINNED = 1 << 3,
    /* Programs pick a copy on purpose, and two may be loaded side by side. */
    TRAIT_PICKED = 1 << 4,
    /* An install that lacks it has only part of the family. */
    TRAIT_ESSENTIAL = 1 << 5,
    /* Must never be mixed with the family's other parts from another release. */
    TRAIT_PART = 1 << 6,
    /* Each minor release has its own soname. */
    TRAIT_PER_MINOR = 1 << 7,
    /* The number in its file's name is not the version that its packages have. */
    TRAIT_ODD_FILE_VERSION = 1 << 8,
    TRAIT_DRIVER = 1 << 9,
    /* Its full file name does not start with its soname: libcufile.so.1.14.1 is libcufile.so.0. */
    TRAIT_ODD_FILE_NAME = 1 << 10,
    /* The row stands for every stem that starts as its own does. */
    TRAIT_MANY = 1 << 11,
} Trait;

enum {
    FIRST_MAJOR = 11,
    KNOWN_MAJORS = 3
};

/* Arrays and not pointers, so that the table needs no relocation in any process. */
typedef struct {
    char stem[36];   /* the soname between "lib" and ".so"; ends in * for TRAIT_MANY */
    char family[12]; /* empty if it stands alone */
    /* The soname's number in each CUDA major. All empty for a library on its own schedule. */
    char sonames[KNOWN_MAJORS][6];
    char directory[32];       /* in a site-packages, up to CUDA 12 */
    char other_directory[24]; /* in a site-packages, a conda prefix or a toolkit */
    char symbol_prefix[16];
    char wheel[44]; /* * stands for -cuN; after a space, the name from CUDA 13 on */
    char conda[28];
    unsigned short traits;
} Library;

/* The letters that stems start with, and their least length. Other names, libc's above all, are
 * dismissed without a look at the table. */
#define STEM_INITIALS "cmn"
#define SHORTEST_STEM 3

const Library *catalog_at(size_t index); /* NULL past the end */
size_t catalog_size(void);
