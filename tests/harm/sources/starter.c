/* Runs a program in a state that a shell would not: starter HOW PROGRAM ARGUMENT...
 * Descriptor 0 is closed and 7 is open. HOW may contain "renamed", "deleted" and "secure". */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc < 3 || dup2(STDIN_FILENO, 7) < 0)
        return 125;
    const char *how = argv[1];
    char *file = argv[2];
    int fd = strstr(how, "deleted") ? open(file, O_RDONLY | O_CLOEXEC) : -1;
    close(STDIN_FILENO);
    if (strstr(how, "renamed"))
        argv[2] = "-another name";
    if (strstr(how, "secure") && setresuid(65534, 0, 0) != 0)
        return 125;
    if (fd >= 0 && unlink(file) == 0)
        fexecve(fd, argv + 2, environ);
    else
        execv(file, argv + 2);
    perror(file);
    return 126;
}
