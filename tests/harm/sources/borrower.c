/* A library that reads another's thread-local storage by the initial-exec model. */
extern _Thread_local char lent[] __attribute__((tls_model("initial-exec")));

int touch(void)
{
    return lent[0] + 1;
}
