#include "audit/python/listener.h"

#include <string.h>

#include "audit/python/interpreter.h"
#include "audit/support/inbox.h"
#include "base/sys.h"
#include "base/text.h"

static void add_note(PyObject *exception, char *text)
{
    text[strlen(text) - 1] = '\0'; /* its newline */
    PyObject *result = python.PyObject_CallMethod(exception, "add_note", "s", text);
    if (!result) {
        /* Before 3.11 there is no such method, but IPython and pytest read the attribute. */
        python.PyErr_Clear();
        PyObject *notes = python.PyObject_GetAttrString(exception, "__notes__");
        python.PyErr_Clear();
        result = notes ? python.PyObject_CallMethod(notes, "append", "s", text)
                       : python.Py_BuildValue("[s]", text);
        if (result && !notes)
            python.PyObject_SetAttrString(exception, "__notes__", result);
        python.Py_DecRef(notes);
    }
    python.Py_DecRef(result);
}

/* An exception that is being raised stays so, and takes this thread's advice as its notes. */
static void deliver(void)
{
    Letter *letter = inbox_take();
    if (!letter)
        return;
    PyObject *type;
    PyObject *exception;
    PyObject *traceback;
    python.PyErr_Fetch(&type, &exception, &traceback);
    if (type)
        python.PyErr_NormalizeException(&type, &exception, &traceback);
    for (; letter; letter = letter_discard(letter)) {
        PyObject *stream = python.PySys_GetObject("stderr");
        if (stream && !letter->shown)
            python.PyFile_WriteString(letter->text, stream);
        python.PyErr_Clear();
        if (exception && letter->say_again && letter->thread == SYS(gettid)) {
            add_note(exception, letter->text);
            __atomic_store_n(letter->say_again, true, __ATOMIC_RELAXED);
        }
        python.PyErr_Clear();
    }
    python.PyErr_Restore(type, exception, traceback);
}

static int deliver_pending(void *unused)
{
    (void)unused;
    deliver();
    return 0;
}

/* From a hook, in any thread, for a load that C code has asked for. */
static void notify(void)
{
    if (python.Py_IsInitialized())
        python.Py_AddPendingCall(deliver_pending, NULL);
}

static PyObject *load(PyObject *original, PyObject *arguments)
{
    /* Otherwise messages are written at once, and survive a library that crashes as it loads. */
    int redirected = python.PySys_GetObject("stderr") != python.PySys_GetObject("__stderr__");
    deliver();
    __atomic_add_fetch(&inbox()->redirections, redirected, __ATOMIC_RELAXED);
    PyObject *result = python.PyObject_Call(original, arguments, NULL);
    __atomic_sub_fetch(&inbox()->redirections, redirected, __ATOMIC_RELAXED);
    deliver();
    return result;
}

static void wrap(PyObject *owner, PyMethod *method, const char *name,
                 PyObject *(*wrapper)(PyObject *, PyObject *))
{
    PyObject *original = owner ? python.PyObject_GetAttrString(owner, name) : NULL;
    PyObject *wrapped = original ? interpreter_function(method, name, wrapper, original) : NULL;
    if (wrapped)
        python.PyObject_SetAttrString(owner, name, wrapped);
    python.PyErr_Clear();
    python.Py_DecRef(wrapped);
    python.Py_DecRef(original);
}

/* Importing ctypes only to wrap it would slow every start, so this waits for its C half. */
static PyObject *execute(PyObject *original, PyObject *arguments)
{
    static PyMethod open_library;
    PyObject *result = load(original, arguments);
    if (!result)
        return NULL;
    PyObject *executed = python.PyTuple_GetItem(arguments, 0);
    const char *name = executed ? python.PyModule_GetName(executed) : NULL;
    python.PyErr_Clear();
    if (equal(name, "_ctypes"))
        wrap(executed, &open_library, "dlopen", load);
    return result;
}

static void stop(void)
{
    __atomic_store_n(&inbox()->notify, NULL, __ATOMIC_RELEASE);
}

void listener_start(void)
{
    static PyMethod methods[5];
    PyObject *modules = python.PyImport_GetModuleDict();
    PyObject *importer = python.PyDict_GetItemString(modules, "_imp");
    wrap(importer, &methods[0], "create_dynamic", load);
    wrap(importer, &methods[1], "exec_dynamic", execute);
    wrap(importer, &methods[2], "exec_builtin", execute);
    wrap(python.PyDict_GetItemString(modules, "_ctypes"), &methods[3], "dlopen", load);
    wrap(python.PyDict_GetItemString(modules, "ctypes"), &methods[4], "_dlopen", load);

    /* A host may unload its Python once that has ended. */
    if (!inbox()->notify && python.Py_AtExit(stop) == 0)
        __atomic_store_n(&inbox()->notify, notify, __ATOMIC_RELEASE);
}
