/* The blocks and mappings of a detailed reading, and how much of each was in RAM. Like the sets in
 * blocks.h, they are only those that a selected thread made since the start of the range. */
#pragma once

#include "model/estimate.h"
#include "model/notes.h"

typedef enum {
    PIECE_BLOCK,
    PIECE_ANONYMOUS, /* the rest are mappings */
    PIECE_FILE,
    PIECE_SHARED,
    PIECE_KIND_COUNT,
} PieceKind;

/* A block's figures are weighted. */
typedef struct {
    PieceKind kind;
    uint32_t process;
    OriginId origin;
    int64_t made_ns;
    Estimate size_bytes;
    Estimate resident_bytes;
} Piece;

typedef void (*PieceVisitor)(void *context, const Piece *piece);

/* The last detailed reading of a process before the end of the range. NULL if there is none, or if
 * the process has run another program since. */
const Audit *resident_audit(const Selection *selection, uint32_t process);

/* Whether the process still holds its memory at the end of the range, as for blocks_in_use(). */
bool resident_counts(const Selection *selection, uint32_t process);

/* Those of one process's resident_audit(), if it has one. */
void resident_visit(const Selection *selection, uint32_t process, PieceVisitor visit,
                    void *context);

/* The measure resident_space: those of every process that counts. As in blocks_in_use(), a child
 * that has ended leaves what it inherited to its parent. */
void resident_visit_all(const Selection *selection, PieceVisitor visit, void *context);

/* Fails, with the reason, if resident_space was not measured. */
bool resident_require(const Selection *selection, GError **error);

/* Says which readings resident_space is from, and how many processes it lacks. */
void resident_note_moment(const Selection *selection, Notes *notes);
