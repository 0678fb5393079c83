/* The GPU interface on OpenCL 1.2. */
#include "kernels/device/gpu.h"

#ifdef KOSHI_WITH_OPENCL

#include "common/system.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <math.h>
#include <string.h>

// clang-format off
#define DRIVER_FUNCTIONS(X) \
    X(clGetPlatformIDs) X(clGetDeviceIDs) X(clGetDeviceInfo) X(clCreateContext) X(clReleaseContext) \
    X(clCreateCommandQueue) X(clReleaseCommandQueue) X(clCreateProgramWithSource) X(clBuildProgram) \
    X(clGetProgramBuildInfo) X(clReleaseProgram) X(clCreateKernel) X(clReleaseKernel) X(clSetKernelArg) \
    X(clCreateBuffer) X(clReleaseMemObject) X(clEnqueueFillBuffer) X(clEnqueueWriteBuffer) \
    X(clEnqueueReadBuffer) X(clEnqueueCopyBuffer) X(clEnqueueNDRangeKernel) X(clFlush) X(clFinish)
// clang-format on
#define POINTER(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses): a declaration */
#define FIND(name) found = found && koshi_find_function(library, #name, &cl->name);

enum { MOST_OBJECTS = 64 };
enum { NVIDIA = 0x10de, AMD = 0x1002, INTEL = 0x8086 }; /* PCI vendors */

typedef struct {
    DRIVER_FUNCTIONS(POINTER)
    cl_platform_id platform;
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_program programs[MOST_OBJECTS];
    cl_kernel kernels[MOST_OBJECTS];
    int program_count, kernel_count;
} opencl_state;

static bool succeeded(koshi_gpu *gpu, cl_int result, const char *call) {
    if (result == CL_MEM_OBJECT_ALLOCATION_FAILURE || result == CL_INVALID_BUFFER_SIZE ||
        result == CL_OUT_OF_HOST_MEMORY)
        koshi_gpu_fail(gpu, KOSHI_ENOMEM,
                       "the OpenCL device is out of memory; make the job smaller, or use --device cpu");
    else if (result != CL_SUCCESS)
        koshi_gpu_fail(gpu, KOSHI_EDEVICE, "OpenCL failed in %s with code %d; update its driver, or use --device cpu",
                       call, result);
    return result == CL_SUCCESS;
}

#define CALL(function, ...) succeeded(gpu, ((opencl_state *)gpu->state)->function(__VA_ARGS__), #function)

static cl_command_queue queue(const koshi_gpu *gpu) {
    return ((const opencl_state *)gpu->state)->queue;
}

_Static_assert(sizeof(cl_mem) == sizeof(koshi_gpu_buffer), "a buffer is passed to kernels as it is");

static cl_mem memory_of(koshi_gpu_buffer buffer) {
    cl_mem memory;
    memcpy(&memory, &buffer, sizeof buffer);
    return memory;
}

/* The loader has every function whatever the device, and calling clEnqueueFillBuffer on one of version 1.1 crashes. */
static bool is_usable(const opencl_state *cl, cl_device_id device) {
    char version[1024] = "";
    cl_bool available = CL_FALSE, compiles = CL_FALSE;
    cl->clGetDeviceInfo(device, CL_DEVICE_VERSION, sizeof version - 1, version, NULL);
    cl->clGetDeviceInfo(device, CL_DEVICE_AVAILABLE, sizeof available, &available, NULL);
    cl->clGetDeviceInfo(device, CL_DEVICE_COMPILER_AVAILABLE, sizeof compiles, &compiles, NULL);
    return available && compiles && !strstr(version, "OpenCL 1.0") && !strstr(version, "OpenCL 1.1");
}

/* Devices are numbered over all platforms, GPUs first. */
static bool find_device(opencl_state *cl, int index) {
    static const cl_device_type types[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CPU};
    cl_platform_id platforms[MOST_OBJECTS];
    cl_uint platform_count = 0;
    if (cl->clGetPlatformIDs(MOST_OBJECTS, platforms, &platform_count) != CL_SUCCESS)
        return false;
    for (size_t type = 0; type < KOSHI_COUNT(types); type++)
        for (cl_uint p = 0; p < platform_count && p < MOST_OBJECTS; p++) {
            cl_device_id devices[MOST_OBJECTS];
            cl_uint count = 0;
            if (cl->clGetDeviceIDs(platforms[p], types[type], MOST_OBJECTS, devices, &count) != CL_SUCCESS)
                continue;
            for (cl_uint d = 0; d < count && d < MOST_OBJECTS; d++)
                if (is_usable(cl, devices[d]) && index-- == 0) {
                    cl->platform = platforms[p];
                    cl->device = devices[d];
                    return true;
                }
        }
    return false;
}

/* The fields are one buffer, and a buffer may be held to a quarter of the memory. NVIDIA states that limit too, but
 * does not apply it. */
static double usable_memory(koshi_gpu *gpu, cl_device_id device) {
    cl_ulong memory = 0, largest_buffer = 0;
    cl_uint vendor = 0;
    CALL(clGetDeviceInfo, device, CL_DEVICE_GLOBAL_MEM_SIZE, sizeof memory, &memory, NULL);
    CALL(clGetDeviceInfo, device, CL_DEVICE_MAX_MEM_ALLOC_SIZE, sizeof largest_buffer, &largest_buffer, NULL);
    CALL(clGetDeviceInfo, device, CL_DEVICE_VENDOR_ID, sizeof vendor, &vendor, NULL);
    return (double)(vendor == NVIDIA || memory < largest_buffer ? memory : largest_buffer);
}

/* OpenCL states no bandwidth. A card has about 0.06 bytes of it for each float that it can work out, and a GPU that
 * shares the CPU's memory gets no more than two channels of that give. */
static void rate(const opencl_state *cl, koshi_gpu_properties *about) {
    const double reference_bytes_per_s = 4.8e12, reference_floats_per_s = 132 * 128 * 1.98e9, shared_bytes_per_s = 3e10;
    cl_uint vendor = 0, megahertz = 0;
    cl_bool is_integrated = CL_FALSE;
    cl->clGetDeviceInfo(cl->device, CL_DEVICE_VENDOR_ID, sizeof vendor, &vendor, NULL);
    cl->clGetDeviceInfo(cl->device, CL_DEVICE_MAX_CLOCK_FREQUENCY, sizeof megahertz, &megahertz, NULL);
    cl->clGetDeviceInfo(cl->device, CL_DEVICE_HOST_UNIFIED_MEMORY, sizeof is_integrated, &is_integrated, NULL);
    const double lanes = vendor == NVIDIA ? 128 : vendor == AMD ? 64 : vendor == INTEL ? 8 : 16; /* of a compute unit */
    const double floats_per_s = fmax(1, about->multiprocessors) * lanes * 1e6 * (megahertz ? megahertz : 1000);
    about->float_rate = floats_per_s / reference_floats_per_s;
    about->bandwidth = fmin(0.06 * floats_per_s, is_integrated ? shared_bytes_per_s : INFINITY) / reference_bytes_per_s;
}

static void open_device(koshi_gpu *gpu, int index, bool connect) {
    opencl_state *cl = gpu->state = koshi_allocate(&gpu->arena, 1, sizeof *cl);
    if (!cl) {
        gpu->status = KOSHI_ENOMEM;
        return;
    }
    void *library = koshi_load_library("libOpenCL.so.1");
    bool found = library != NULL;
    DRIVER_FUNCTIONS(FIND)
    if (!found || !find_device(cl, index)) {
        koshi_gpu_refuse(gpu, index,
                         found ? "no driver offers it with OpenCL 1.2 or later" : "no OpenCL library is installed");
        return;
    }
    char name[1024] = "";
    const double memory = usable_memory(gpu, cl->device);
    cl_uint units = 0;
    cl_device_type type = 0;
    CALL(clGetDeviceInfo, cl->device, CL_DEVICE_NAME, sizeof name, name, NULL);
    CALL(clGetDeviceInfo, cl->device, CL_DEVICE_MAX_COMPUTE_UNITS, sizeof units, &units, NULL);
    CALL(clGetDeviceInfo, cl->device, CL_DEVICE_TYPE, sizeof type, &type, NULL);
    gpu->properties = (koshi_gpu_properties){.memory = memory,
                                             .free_memory = memory,
                                             .multiprocessors = (int)units,
                                             .is_processor = (type & CL_DEVICE_TYPE_CPU) != 0};
    snprintf(gpu->properties.name, sizeof gpu->properties.name, "%.150s", name);
    rate(cl, &gpu->properties);
    if (!connect)
        return;
    cl_int result;
    const cl_context_properties on_platform[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)cl->platform, 0};
    cl->context = cl->clCreateContext(on_platform, 1, &cl->device, NULL, NULL, &result);
    if (!succeeded(gpu, result, "clCreateContext"))
        return;
    cl->queue = cl->clCreateCommandQueue(cl->context, cl->device, 0, &result);
    succeeded(gpu, result, "clCreateCommandQueue");
}

static void close_device(koshi_gpu *gpu) {
    opencl_state *cl = gpu->state;
    if (cl->queue) {
        cl->clFinish(cl->queue);
        cl->clReleaseCommandQueue(cl->queue);
    }
    for (int k = 0; k < cl->kernel_count; k++)
        cl->clReleaseKernel(cl->kernels[k]);
    for (int p = 0; p < cl->program_count; p++)
        cl->clReleaseProgram(cl->programs[p]);
    if (cl->context)
        cl->clReleaseContext(cl->context);
}

static void *load(koshi_gpu *gpu, const void *image) {
    opencl_state *cl = gpu->state;
    const char *source = image;
    cl_int result = CL_OUT_OF_RESOURCES;
    cl_program program =
        cl->program_count < MOST_OBJECTS ? cl->clCreateProgramWithSource(cl->context, 1, &source, NULL, &result) : NULL;
    if (!succeeded(gpu, result, "clCreateProgramWithSource"))
        return NULL;
    cl->programs[cl->program_count++] = program;
    if (cl->clBuildProgram(program, 1, &cl->device, "-w -cl-denorms-are-zero -cl-mad-enable", NULL, NULL) !=
        CL_SUCCESS) {
        size_t size = 0; /* the driver gives the whole log or none of it */
        cl->clGetProgramBuildInfo(program, cl->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
        char *log = koshi_allocate(&gpu->arena, size + 1, 1);
        if (log)
            cl->clGetProgramBuildInfo(program, cl->device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
        koshi_gpu_fail(gpu, KOSHI_EDEVICE,
                       "the OpenCL driver cannot compile the kernels; use another device. It said: %.500s",
                       log ? log : "");
    }
    return program;
}

static void *find_kernel(koshi_gpu *gpu, void *module, const char *name) {
    opencl_state *cl = gpu->state;
    cl_int result = CL_OUT_OF_RESOURCES;
    cl_kernel kernel = cl->kernel_count < MOST_OBJECTS ? cl->clCreateKernel(module, name, &result) : NULL;
    if (succeeded(gpu, result, "clCreateKernel"))
        cl->kernels[cl->kernel_count++] = kernel;
    return kernel;
}

static koshi_gpu_buffer allocate(koshi_gpu *gpu, size_t bytes) {
    opencl_state *cl = gpu->state;
    cl_int result;
    cl_mem memory = cl->clCreateBuffer(cl->context, CL_MEM_READ_WRITE, bytes, NULL, &result);
    return succeeded(gpu, result, "clCreateBuffer") ? (uintptr_t)memory : 0;
}

static void release(koshi_gpu *gpu, koshi_gpu_buffer buffer) {
    ((opencl_state *)gpu->state)->clReleaseMemObject(memory_of(buffer));
}

/* NVIDIA's driver fails to fill a buffer of 3 GB, even in pieces. So one piece is filled, and the rest are its copies.
 */
static void zero(koshi_gpu *gpu, koshi_gpu_buffer buffer, size_t offset, size_t bytes) {
    const size_t piece = bytes < (64 << 20) ? bytes : 64 << 20;
    const cl_uchar nothing = 0;
    if (piece > 0)
        CALL(clEnqueueFillBuffer, queue(gpu), memory_of(buffer), &nothing, 1, offset, piece, 0, NULL, NULL);
    for (size_t done = piece; done < bytes; done += piece)
        CALL(clEnqueueCopyBuffer, queue(gpu), memory_of(buffer), memory_of(buffer), offset, offset + done,
             bytes - done < piece ? bytes - done : piece, 0, NULL, NULL);
}

static void upload(koshi_gpu *gpu, koshi_gpu_buffer buffer, size_t offset, const void *from, size_t bytes) {
    CALL(clEnqueueWriteBuffer, queue(gpu), memory_of(buffer), CL_TRUE, offset, bytes, from, 0, NULL, NULL);
}

static void download(koshi_gpu *gpu, koshi_gpu_buffer buffer, size_t offset, void *to, size_t bytes) {
    CALL(clEnqueueReadBuffer, queue(gpu), memory_of(buffer), CL_TRUE, offset, bytes, to, 0, NULL, NULL);
}

static void copy(koshi_gpu *gpu, koshi_gpu_buffer to, koshi_gpu_buffer from, size_t bytes) {
    CALL(clEnqueueCopyBuffer, queue(gpu), memory_of(from), memory_of(to), 0, 0, bytes, 0, NULL, NULL);
}

static void launch(koshi_gpu *gpu, const koshi_gpu_launch *l) {
    size_t global[3], local[3];
    for (int axis = 0; axis < 3; axis++) {
        local[axis] = l->threads[axis];
        global[axis] = local[axis] * l->blocks[axis];
    }
    for (cl_uint a = 0; a < KOSHI_GPU_MAX_ARGUMENTS && l->arguments[a].value; a++)
        CALL(clSetKernelArg, l->kernel, a, l->arguments[a].size, l->arguments[a].value);
    CALL(clEnqueueNDRangeKernel, queue(gpu), l->kernel, 3, NULL, global, local, 0, NULL, NULL);
}

static void wait(koshi_gpu *gpu) {
    CALL(clFinish, queue(gpu));
}

static void submit(koshi_gpu *gpu) {
    CALL(clFlush, queue(gpu));
}

const koshi_gpu_api koshi_opencl_api = {.open = open_device,
                                        .close = close_device,
                                        .load = load,
                                        .kernel = find_kernel,
                                        .allocate = allocate,
                                        .release = release,
                                        .zero = zero,
                                        .upload = upload,
                                        .download = download,
                                        .copy = copy,
                                        .launch = launch,
                                        .wait = wait,
                                        .submit = submit};

#else

static void open_device(koshi_gpu *gpu, int index, bool connect) {
    (void)connect;
    koshi_gpu_refuse(gpu, index, "koshi was built without the OpenCL headers");
}

const koshi_gpu_api koshi_opencl_api = {.open = open_device};

#endif
