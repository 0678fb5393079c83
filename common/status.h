/* What every call that can fail returns. The type is public: `make` copies it into the koshi.h that users get. */
#ifndef KOSHI_COMMON_STATUS_H
#define KOSHI_COMMON_STATUS_H

typedef enum {
    KOSHI_OK,
    KOSHI_EINPUT, /* the model, the call or the command is wrong, or past a stated limit */
    KOSHI_ENOMEM,
    KOSHI_EDEVICE,
    KOSHI_EIO,
    KOSHI_EDIVERGED,
    KOSHI_EINTERRUPTED
} koshi_status;

#endif
