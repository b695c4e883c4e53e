/* embedder LIBPYTHON PROGRAM_NAME CODE: runs code twice, in one interpreter after another. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    void *library = argc == 4 ? dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL) : NULL;
    if (!library)
        return 2;
    static wchar_t name[4096];
    mbstowcs(name, argv[2], 4095);
    int failed = 0;
    for (int round = 0; round < 2; round++) {
        ((void (*)(const wchar_t *))dlsym(library, "Py_SetProgramName"))(name);
        ((void (*)(void))dlsym(library, "Py_Initialize"))();
        failed |=
            ((int (*)(const char *))dlsym(library, "PyRun_SimpleString"))(round ? "pass" : argv[3]);
        ((void (*)(void))dlsym(library, "Py_Finalize"))();
    }
    return failed != 0;
}
