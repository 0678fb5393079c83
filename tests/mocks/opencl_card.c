/* A libOpenCL.so.1 that describes one GPU and can run nothing on it. MOCK_INTEGRATED makes that the GPU of a laptop's
 * processor; otherwise it is a large card. */
#ifdef KOSHI_WITH_OPENCL

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdlib.h>
#include <string.h>

static char handle;

cl_int clGetPlatformIDs(cl_uint num_entries, cl_platform_id *platforms, cl_uint *num_platforms) {
    *platforms = (cl_platform_id)&handle;
    *num_platforms = num_entries > 0;
    return CL_SUCCESS;
}

cl_int clGetDeviceIDs(cl_platform_id platform, cl_device_type device_type, cl_uint num_entries, cl_device_id *devices,
                      cl_uint *num_devices) {
    *devices = (cl_device_id)platform;
    *num_devices = num_entries > 0;
    return device_type & CL_DEVICE_TYPE_GPU ? CL_SUCCESS : CL_DEVICE_NOT_FOUND;
}

cl_int clGetDeviceInfo(cl_device_id device, cl_device_info param_name, size_t param_value_size, void *param_value,
                       size_t *param_value_size_ret) {
    const cl_ulong integrated = getenv("MOCK_INTEGRATED") != NULL;
    const cl_ulong numbers[][2] = {{CL_DEVICE_AVAILABLE, 1},
                                   {CL_DEVICE_COMPILER_AVAILABLE, 1},
                                   {CL_DEVICE_TYPE, CL_DEVICE_TYPE_GPU},
                                   {CL_DEVICE_GLOBAL_MEM_SIZE, 16000000000},
                                   {CL_DEVICE_MAX_MEM_ALLOC_SIZE, 8000000000},
                                   {CL_DEVICE_VENDOR_ID, integrated ? 0x8086 : 0x1002},
                                   {CL_DEVICE_MAX_COMPUTE_UNITS, 96},
                                   {CL_DEVICE_MAX_CLOCK_FREQUENCY, integrated ? 1300 : 2300},
                                   {CL_DEVICE_HOST_UNIFIED_MEMORY, integrated}};
    (void)device, (void)param_value_size_ret;
    for (size_t n = 0; n < sizeof numbers / sizeof *numbers; n++)
        if (param_name == numbers[n][0]) {
            memcpy(param_value, &numbers[n][1], param_value_size); /* its low bytes */
            return CL_SUCCESS;
        }
    strncpy(param_value, param_name == CL_DEVICE_VERSION ? "OpenCL 3.0" : "mock card", param_value_size);
    return CL_SUCCESS;
}

cl_int refuse(void) {
    return CL_INVALID_OPERATION;
}

#define REFUSE(name) cl_int refuse_##name(void) __asm__(#name) __attribute__((alias("refuse")));
// clang-format off
REFUSE(clCreateContext) REFUSE(clReleaseContext) REFUSE(clCreateCommandQueue) REFUSE(clReleaseCommandQueue)
REFUSE(clCreateProgramWithSource) REFUSE(clBuildProgram) REFUSE(clGetProgramBuildInfo) REFUSE(clReleaseProgram)
REFUSE(clCreateKernel) REFUSE(clReleaseKernel) REFUSE(clSetKernelArg) REFUSE(clCreateBuffer) REFUSE(clReleaseMemObject)
REFUSE(clEnqueueFillBuffer) REFUSE(clEnqueueWriteBuffer) REFUSE(clEnqueueReadBuffer) REFUSE(clEnqueueCopyBuffer)
REFUSE(clEnqueueNDRangeKernel) REFUSE(clFlush) REFUSE(clFinish)
// clang-format on

#endif
