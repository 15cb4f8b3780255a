#include "agent/confined/setup/libraries.h"

#include "agent/confined/setup/install.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#include <elf.h>
#include <limits.h>

enum {
    SEGMENTS_MAX = 64,
    DYNAMIC_ENTRIES_MAX = 256,
    SEARCH_FOLDERS_MAX = 64,
    LIBRARIES_MAX = 256,
};

struct image {
    int fd;
    Elf64_Phdr segments[SEGMENTS_MAX];
    size_t segment_count;
};

/* Gives how many whole items it read. */
static size_t read_items(int fd, uint64_t offset, void *items, size_t item_size, size_t most)
{
    const ssize_t got = offset > INT64_MAX ? -1 : pread(fd, items, item_size * most, (off_t)offset);
    return got < 0 ? 0 : (size_t)got / item_size;
}

static char *text_at(struct arena *arena, int fd, uint64_t offset)
{
    char text[PATH_MAX];
    const size_t size = read_items(fd, offset, text, 1, sizeof text);
    return arena_bytes(arena, text, strnlen(text, size));
}

static uint64_t offset_of_address(const struct image *image, uint64_t address)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
            return address - segment->p_vaddr + segment->p_offset;
    }
    return UINT64_MAX / 2;
}

static void read_dynamic(struct arena *arena, const struct image *image, uint64_t offset,
                         struct linkage *linkage)
{
    Elf64_Dyn entries[DYNAMIC_ENTRIES_MAX];
    const size_t got = read_items(image->fd, offset, entries, sizeof *entries, COUNT(entries));
    uint64_t texts = 0;
    size_t count = 0;
    for (; count < got && entries[count].d_tag != DT_NULL; count++)
        if (entries[count].d_tag == DT_STRTAB)
            texts = offset_of_address(image, entries[count].d_un.d_ptr);

    for (const Elf64_Dyn *entry = entries; entry < entries + count; entry++) {
        if (entry->d_tag != DT_NEEDED && entry->d_tag != DT_RPATH && entry->d_tag != DT_RUNPATH)
            continue;
        char *text = text_at(arena, image->fd, texts + entry->d_un.d_val);
        if (entry->d_tag == DT_NEEDED)
            list_add(arena, &linkage->needed, text);
        else
            while (text && linkage->search.count < SEARCH_FOLDERS_MAX)
                list_add(arena, &linkage->search, strsep(&text, ":"));
    }
}

bool linkage_read(struct arena *arena, int fd, struct linkage *linkage)
{
    Elf64_Ehdr header;
    if (!read_items(fd, 0, &header, sizeof header, 1) ||
        memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_ident[EI_CLASS] != ELFCLASS64 ||
        (header.e_type != ET_DYN && header.e_type != ET_EXEC) || header.e_phnum > SEGMENTS_MAX)
        return false;
    struct image image = {.fd = fd};
    image.segment_count =
        read_items(fd, header.e_phoff, image.segments, sizeof(Elf64_Phdr), header.e_phnum);

    *linkage = (struct linkage){0};
    for (size_t i = 0; i < image.segment_count; i++) {
        if (image.segments[i].p_type == PT_INTERP)
            linkage->loader = text_at(arena, fd, image.segments[i].p_offset);
        if (image.segments[i].p_type == PT_DYNAMIC)
            read_dynamic(arena, &image, image.segments[i].p_offset, linkage);
    }
    return true;
}

struct search {
    struct arena *arena;
    struct strings *paths;
    struct strings names; /* the loader takes each name once */
    struct strings folders;
};

static bool linkage_of(struct arena *arena, const char *path, struct linkage *linkage)
{
    const char *resolved = real_path(arena, path);
    scoped(fd) int fd = resolved ? open_regular(AT_FDCWD, resolved) : -1;
    return fd >= 0 && linkage_read(arena, fd, linkage);
}

static void add_folders(struct search *search, const char *path, const struct linkage *linkage)
{
    const char *origin = path_parent(search->arena, path);
    list_each (entry, &linkage->search) {
        const char *folder = *entry;
        if (text_starts(folder, "$ORIGIN") || text_starts(folder, "${ORIGIN}"))
            folder = arena_printf(search->arena, "%s%s", origin, strchrnul(folder, '/'));
        if (folder[0] == '/' && search->folders.count < SEARCH_FOLDERS_MAX)
            strings_add_once(search->arena, &search->folders, folder);
    }
}

/* Only ELF files are taken, so a made-up program cannot name a secret as its library. */
static void add_needed(struct search *search, const char *path, const struct linkage *linkage)
{
    add_folders(search, path, linkage);
    list_each (name, &linkage->needed) {
        if (strings_contain(&search->names, *name) || search->names.count == LIBRARIES_MAX)
            continue;
        list_add(search->arena, &search->names, *name);
        list_each (folder, &search->folders) {
            const char *library = path_join(search->arena, *folder, *name);
            struct linkage own;
            if (linkage_of(search->arena, library, &own)) {
                list_add(search->arena, search->paths, library);
                add_needed(search, library, &own);
                break;
            }
        }
    }
}

void libraries_find(struct arena *arena, const char *program, struct strings *paths)
{
    struct linkage linkage;
    struct linkage unused;
    if (!linkage_of(arena, program, &linkage))
        return;
    const char *loader = linkage.loader;
    if (loader && loader[0] == '/' && !text_starts(loader, "/lib") &&
        linkage_of(arena, loader, &unused))
        list_add(arena, paths, loader);
    add_needed(&(struct search){.arena = arena, .paths = paths}, program, &linkage);
}
