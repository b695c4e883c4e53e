/* For a machine with no network: as much of cudart and NVRTC as the demo calls. */
#ifndef MAJOR
#define MAJOR 12
#define MINOR 8
#endif

int cudaGetLastError(void)
{
    return 0;
}

#if MINOR >= 5
int cudaGetDriverEntryPointByVersion(void)
{
    return 0;
}
#endif

int cudaRuntimeGetVersion(int *version)
{
    *version = MAJOR * 1000 + MINOR * 10;
    return 0;
}

int nvrtcVersion(int *major, int *minor)
{
    *major = MAJOR;
    *minor = MINOR;
    return 0;
}
