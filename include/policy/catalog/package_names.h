/* What a package's name and version say of the CUDA that it is for. */
#pragma once

/* 0 if they say nothing. The name is in lower case, with - between its words. */
int major_in_package_name(const char *name, const char *version);
