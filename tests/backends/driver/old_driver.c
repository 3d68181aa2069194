/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Stands in for the libcuda.so.1 of a driver that is older than the toolkit. */

int cuInit(unsigned flags);
int cuDriverGetVersion(int *version);

int cuInit(unsigned flags)
{
    return 0;
}

int cuDriverGetVersion(int *version)
{
    *version = 11040;
    return 0;
}
