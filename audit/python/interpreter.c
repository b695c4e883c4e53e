#include "audit/python/interpreter.h"

#include <dlfcn.h>

#include "audit/support/c_library.h"

Interpreter python;

bool interpreter_find(void)
{
    __typeof__(dlsym) *look_up = C_FUNCTION(host_program(), dlsym);
    bool found = look_up != NULL;
#define FIND(result, name, ...) \
    found = found && (python.name = (__typeof__(python.name))look_up(RTLD_DEFAULT, #name));
    PYTHON_FUNCTIONS(FIND)
    return found;
}

PyObject *interpreter_function(PyMethod *method, const char *name,
                               PyObject *(*function)(PyObject *, PyObject *), PyObject *self)
{
    enum {
        METH_VARARGS = 1
    };
    *method = (PyMethod){name, function, METH_VARARGS, NULL};
    return python.PyCFunction_NewEx(method, self, NULL);
}
