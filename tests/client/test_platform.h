/* A platform for tests, named "test". It runs programs as the host does, but as a device with
 * memory of its own would: using its pointers on the host faults, and its transfers take a while.
 * It has three devices, of which device 1 cannot be used. */
#ifndef RP_TESTS_CLIENT_TEST_PLATFORM_H
#define RP_TESTS_CLIENT_TEST_PLATFORM_H

#include "runtime/client/platform.h"

enum { TEST_PLATFORM_UNUSABLE = 1, TEST_PLATFORM_DLPACK_TYPE = 12 /* kDLExtDev */ };

const rp_platform *test_platform(void);

#endif
