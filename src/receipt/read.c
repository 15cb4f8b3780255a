/* Reading a stored receipt. */
#include "base/file.h"
#include "base/text.h"
#include "receipt/receipt.h"

int receipt_open(const struct buffer *bytes, const struct public_keys *keys,
                 struct statement *statement, struct error *error)
{
    *statement = receipt_statement();
    return envelope_open(bytes, keys, statement, error);
}

int receipt_read(const char *path, struct buffer *bytes, struct error *error)
{
    int result;
    if (text_equal(path, "-"))
        result = fd_read_all(STDIN_FILENO, ENVELOPE_BYTES_MAX, bytes);
    else
        result = file_read(path, ENVELOPE_BYTES_MAX, bytes);
    if (result < 0)
        return fail_system(error, "cannot read it");
    return 0;
}
