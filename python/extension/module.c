/* module.c: tenon._core, which is tenon.h for Python. _core.pyi describes it. */
#include "query.h"

PyObject *error_class, *usage_error_class, *check_error_class, *note_class;

typedef struct {
    PyObject base;
    shared_query *shared;
} query_object;

static shared_query *shared_of(PyObject *self) { return ((query_object *)self)->shared; }

static PyObject *none_if(bool has_worked) { return has_worked ? Py_NewRef(Py_None) : NULL; }

static PyObject *new_query(PyTypeObject *type, PyObject *arguments, PyObject *keywords) {
    (void)keywords;
    int command;
    if (!PyArg_ParseTuple(arguments, "i", &command)) return NULL;
    query_object *self = (query_object *)PyType_GenericAlloc(type, 0);
    if (!self) return NULL;
    self->shared = query_share(command == TENON_SQL_COMMAND     ? tenon_sql_new()
                               : command == TENON_INDEX_COMMAND ? tenon_index_new()
                                                                : tenon_query_new());
    if (!self->shared) Py_CLEAR(self);
    return (PyObject *)self;
}

static void free_query(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    PyThreadState *saved = PyEval_SaveThread();
    if (shared_of(self)) query_release(shared_of(self));
    PyEval_RestoreThread(saved);
    PyObject_Free(self);
    Py_DECREF(type);
}

static PyObject *set(PyObject *self, PyObject *arguments) {
    shared_query *shared = shared_of(self);
    const char *name, *value = NULL;
    return none_if(PyArg_ParseTuple(arguments, "s|y", &name, &value) &&
                   query_check(shared, tenon_set(shared->query, name, value)));
}

static PyObject *add_input(PyObject *self, PyObject *arguments) {
    shared_query *shared = shared_of(self);
    const char *input;
    return none_if(PyArg_ParseTuple(arguments, "y", &input) &&
                   query_check(shared, tenon_add_input(shared->query, input)));
}

static bool hand_over(shared_query *shared, const char *name, struct ArrowArrayStream *stream,
                      bool in_memory) {
    PyThreadState *saved = PyEval_SaveThread();
    tenon_status status = tenon_add_stream(shared->query, name, stream, in_memory);
    PyEval_RestoreThread(saved);
    return query_check(shared, status);
}

static int to_stream(PyObject *capsule, struct ArrowArrayStream **stream) {
    return (*stream = PyCapsule_GetPointer(capsule, STREAM_CAPSULE)) != NULL;
}

static PyObject *add_stream(PyObject *self, PyObject *arguments) {
    const char *name;
    struct ArrowArrayStream *stream;
    int in_memory;
    return none_if(PyArg_ParseTuple(arguments, "sO&p", &name, to_stream, &stream, &in_memory) &&
                   hand_over(shared_of(self), name, stream, in_memory));
}

static PyObject *add_codes(PyObject *self, PyObject *arguments) {
    shared_query *shared = shared_of(self);
    const char *name;
    struct ArrowArrayStream *model, *codes, *entries;
    PyObject *dictionaries;
    if (!PyArg_ParseTuple(arguments, "sO&O&O!", &name, to_stream, &model, to_stream, &codes,
                          &PyList_Type, &dictionaries))
        return NULL;
    const Py_ssize_t width = PyList_Size(dictionaries);
    void *grown = realloc((void *)shared->coded, (shared->coded_count + 1) * sizeof(void *));
    if (!grown) return PyErr_NoMemory();
    shared->coded = grown;
    coded_table *table = coded_table_new(model, codes, (size_t)width);
    if (!table) return PyErr_NoMemory();
    shared->coded[shared->coded_count++] = table;
    for (Py_ssize_t column = 0; column < width; column++) {
        PyObject *capsule = PyList_GetItem(dictionaries, column);
        if (capsule == Py_None) continue;
        if (!to_stream(capsule, &entries)) return NULL;
        if (!coded_table_set_dictionary(table, (size_t)column, entries))
            return PyErr_Format(error_class, "cannot read the categories of %s", name);
    }
    struct ArrowArrayStream stream = coded_table_stream(table);
    return none_if(hand_over(shared, name, &stream, true));
}

static PyObject *run(PyObject *self, PyObject *unused) {
    (void)unused;
    return none_if(query_run(shared_of(self)));
}

static PyObject *drain(PyObject *self, PyObject *unused) {
    (void)unused;
    return none_if(query_drain(shared_of(self)));
}

static PyObject *start(PyObject *self, PyObject *unused) {
    (void)unused;
    return query_start(shared_of(self)) ? query_export(shared_of(self)) : NULL;
}

static PyObject *collect(PyObject *self, PyObject *unused) {
    (void)unused;
    PyObject *stripped = query_collect(shared_of(self));
    return stripped ? Py_BuildValue("NN", query_export(shared_of(self)), stripped) : NULL;
}

static PyObject *export_again(PyObject *self, PyObject *unused) {
    (void)unused;
    return query_export(shared_of(self));
}

static PyObject *cancel(PyObject *self, PyObject *unused) {
    (void)unused;
    tenon_cancel(shared_of(self)->query);
    return none_if(true);
}

static PyObject *plan(PyObject *self, PyObject *unused) {
    (void)unused;
    const char *text = tenon_plan_text(shared_of(self)->query);
    return text ? PyUnicode_FromFormat("%s", text) : Py_NewRef(Py_None);
}

static PyMethodDef query_methods[] = {
    {"set", set, METH_VARARGS, NULL},
    {"add_input", add_input, METH_VARARGS, NULL},
    {"add_stream", add_stream, METH_VARARGS, NULL},
    {"add_codes", add_codes, METH_VARARGS, NULL},
    {"run", run, METH_NOARGS, NULL},
    {"drain", drain, METH_NOARGS, NULL},
    {"start", start, METH_NOARGS, NULL},
    {"collect", collect, METH_NOARGS, NULL},
    {"export_again", export_again, METH_NOARGS, NULL},
    {"cancel", cancel, METH_NOARGS, NULL},
    {"plan", plan, METH_NOARGS, NULL},
    {0},
};

static PyType_Slot query_slots[] = {
    {Py_tp_new, new_query}, {Py_tp_dealloc, free_query}, {Py_tp_methods, query_methods}, {0}};

static PyType_Spec query_type = {"tenon._core.Query", sizeof(query_object), 0, Py_TPFLAGS_DEFAULT,
                                 query_slots};

static PyObject *list_options(void) {
    PyObject *list = PyList_New(0);
    const tenon_option *option;
    for (size_t i = 0; list && (option = tenon_option_at(i)); i++) {
        PyObject *item = Py_BuildValue("szzsI", option->name, option->value, option->group,
                                       option->help, option->commands);
        if (!item || PyList_Append(list, item) != 0) Py_CLEAR(list);
        Py_XDECREF(item);
    }
    return list;
}

static bool add(PyObject *module, const char *name, PyObject *value) {
    bool added = PyModule_AddObjectRef(module, name, value) == 0;
    Py_XDECREF(value);
    return added;
}

static bool find_classes(void) {
    PyObject *errors = PyImport_ImportModule("tenon._errors");
    bool found = errors && (error_class = PyObject_GetAttrString(errors, "Error")) &&
                 (usage_error_class = PyObject_GetAttrString(errors, "UsageError")) &&
                 (check_error_class = PyObject_GetAttrString(errors, "CheckError")) &&
                 (note_class = PyObject_GetAttrString(errors, "Note"));
    Py_XDECREF(errors);
    return found;
}

PyMODINIT_FUNC PyInit__core(void);

PyMODINIT_FUNC PyInit__core(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "tenon._core", .m_size = -1};
    PyObject *module = find_classes() ? PyModule_Create(&definition) : NULL;
    if (module && !(add(module, "Query", PyType_FromSpec(&query_type)) &&
                    add(module, "OPTIONS", list_options()) &&
                    add(module, "VERSION", PyUnicode_FromString(tenon_version())) &&
                    add(module, "JOIN", PyLong_FromLong(TENON_JOIN_COMMAND)) &&
                    add(module, "SQL", PyLong_FromLong(TENON_SQL_COMMAND)) &&
                    add(module, "INDEX", PyLong_FromLong(TENON_INDEX_COMMAND))))
        Py_CLEAR(module);
    return module;
}
