// The kernel's entry points for one tokenizer. Distributes texts among threads, and calls Python to
// normalise what the kernel cannot.
#pragma once

#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <mutex>
#include <numeric>

#include "arguments.hpp"
#include "reader.hpp"
#include "terms.hpp"
#include "threads.hpp"

namespace sifted {

// The dict's items, with the keys as views and not copies. Checks that each id is below `rows`.
inline Vocabulary vocabulary_of(const nb::dict &ids, size_t rows) {
    Vocabulary vocabulary;
    vocabulary.reserve(ids.size());
    for (auto [token, id] : ids) {
        vocabulary.emplace_back(nb::cast<std::string_view>(token), nb::cast<Id>(id));
        check(vocabulary.back().second < rows, "a token's id is beyond the table");
    }
    return vocabulary;
}

class Scanner {
  public:
    Scanner(std::unique_ptr<Splitter> splitter, size_t rows, bool lowercase, nb::object speller)
        : splitter_(std::move(splitter)), rows_(rows), alphabet_(lowercase),
          speller_(std::move(speller)) {}

    // Must be called before any text is read, because the ids of words are cached.
    void add_terms(const nb::dict &terms, std::vector<Ids> meanings) {
        check(!cache_, "terms must be added first");
        for (const Ids &ids : meanings)
            for (Id id : ids) check(id < rows_, "a term's id is beyond the table");
        const Vocabulary places = vocabulary_of(terms, meanings.size());
        splitter_ = std::make_unique<Terms>(std::move(splitter_), places, std::move(meanings));
    }

    void add_phrases(nb::handle ids, nb::handle offsets, nb::handle rows, nb::handle joins) {
        check(!cache_, "phrases must be added first");
        const IdLists sequences(ids, offsets, rows_);
        const Array held_rows(rows, 1), held_joins(joins, 1);
        const auto targets = held_rows.as<const Id>("I");
        const auto flags = held_joins.as<const uint8_t>("B");
        check(targets.size() == sequences.size() && flags.size() == rows_ &&
                  std::max(sequences.all.size(), rows_) < (1 << 30),
              "the phrases have a wrong shape");
        for (Id id : targets) check(id < rows_, "a phrase's row is beyond the table");
        phrases_ = std::make_unique<Phrases>(sequences.all, sequences.starts, targets, flags);
    }

    // Returns two buffers: all token ids (uint32), and each text's offset into them (int64).
    std::pair<nb::bytes, nb::bytes> tokenize(nb::handle given) {
        const Texts texts(given);
        std::vector<size_t> everything(texts.size());
        std::iota(everything.begin(), everything.end(), 0);
        Ids all;
        std::vector<int64_t> offsets{0};
        scan_with_help(texts, everything, 1, [&](size_t, size_t, std::span<const Id> ids) {
            all.insert(all.end(), ids.begin(), ids.end());
            offsets.push_back(int64_t(all.size()));
        });
        return {bytes_of(all), bytes_of(offsets)};
    }

    void count(nb::handle given, nb::handle out, size_t threads) {
        const Texts texts(given);
        const Array array(out, 1, true);
        const auto counts = array.as<int64_t>("lq");
        check(counts.size() == rows_, "counts must have one entry for each row");
        std::vector<std::vector<int64_t>> own(std::clamp<size_t>(threads, 1, texts.size() + 1));
        scan(texts, own.size(), [&](size_t worker, size_t, std::span<const Id> ids) {
            if (worker) own[worker].resize(rows_);
            int64_t *tally = worker ? own[worker].data() : counts.data();
            for (Id id : ids) ++tally[id];
        });
        for (const auto &tally : own)
            for (size_t id = 0; id < tally.size(); ++id) counts[id] += tally[id];
    }

    void pool(nb::handle given, const Table &table, nb::handle out, bool unit, size_t threads) {
        const Texts texts(given);
        Sums sums(table, out, unit);
        check(table.size() == rows_, "the table does not match the vocabulary");
        check(sums.size() == texts.size(), "out has a wrong shape");
        scan(texts, threads, [&](size_t, size_t i, std::span<const Id> ids) { sums(i, ids); });
    }

    // Returns one text's unit float32 vector, in an array made by `empty()`. Encoding a sentence
    // takes about as long as `pool` takes to check its arguments, so this method has fewer.
    nb::object pool_one(const Table &table, nb::handle empty, nb::handle text) {
        check(table.size() == rows_, "the table does not match the vocabulary");
        const nb::tuple alone = nb::make_tuple(text);
        nb::object out = empty();
        const Array bytes(out);
        check(bytes.shape(0) == table.width() && bytes.item_size() == sizeof(float),
              "out has a wrong shape");
        scan(Texts(alone), 1, [&](size_t, size_t, std::span<const Id> ids) {
            table.pool(ids, true, Kind::Float32, bytes.bytes());
        });
        return out;
    }

  private:
    // Calls `use(worker, index, ids)` for each text. Those that need Python come last.
    template <class Use> void scan(const Texts &texts, size_t threads, Use use) {
        std::vector<size_t> left;
        std::mutex guard;
        // Learn the common characters from a sample, so that few texts need a second pass.
        if (const size_t step = texts.size() / 256; step > 4)
            for (size_t i = 0; i < texts.size(); i += step) learn(texts[i]);
        const size_t workers =
            threads > 1 ? workers_for(texts.characters(), texts.size(), threads) : 1;
        with_readers(texts.size(), workers, use, [&](Reader &reader, size_t i) {
            texts.ask_memory_for(i + 8);
            if (reader.read(i, texts[i])) return;
            const std::lock_guard held(guard);
            left.push_back(i);
        });
        if (!left.empty()) scan_with_help(texts, left, threads, use);
    }

    bool learn(const Text &text) {
        return alphabet_.learn(text, [&](const std::vector<uint32_t> &code_points) {
            return nb::cast<std::optional<std::string>>(speller_.attr("cluster")(code_points));
        });
    }

    // Scans the chosen texts with Python's help. Python normalises their new characters or, where
    // that is not enough, the whole text.
    template <class Use>
    void scan_with_help(const Texts &texts, const std::vector<size_t> &chosen, size_t threads,
                        Use use) {
        std::vector<nb::bytes> spelled;
        std::vector<Text> ready;
        size_t characters = 0;
        for (size_t index : chosen) {
            Text text = texts[index];
            if (!learn(text)) {
                spelled.push_back(nb::cast<nb::bytes>(speller_.attr("text")(texts.object(index))));
                text = {spelled.back().c_str(), spelled.back().size(), Text::Form::Spelled};
            }
            ready.push_back(text);
            characters += text.size;
        }
        const size_t workers = workers_for(characters, ready.size(), threads);
        with_readers(ready.size(), workers, use, [&](Reader &reader, size_t i) {
            check(reader.read(chosen[i], ready[i]), "a text changed while it was read");
        });
    }

    // Calls `read(reader, item)` for each item, and `use` for each text read, without the GIL.
    // Readers are borrowed and returned under the GIL, so there is no lock that a fork could leave
    // held.
    template <class Use, class Read>
    void with_readers(size_t count, size_t workers, Use use, Read read) {
        std::unique_ptr<Reader> one;  // so that a call for one text allocates nothing
        std::vector<std::unique_ptr<Reader>> many(workers > 1 ? workers : 0);
        const std::span readers = workers > 1 ? std::span(many) : std::span(&one, 1);
        for (auto &reader : readers) {
            if (idle_.empty())
                idle_.push_back(std::make_unique<Reader>(alphabet_, *splitter_, phrases_.get()));
            reader = std::move(idle_.back());
            idle_.pop_back();
        }
        if (!cache_ || cache_->is_full()) cache_ = std::make_shared<WordCache>();
        {
            const std::shared_ptr cache = cache_;  // another call may replace it meanwhile
            nb::gil_scoped_release released;
            share(count, workers, [&](size_t worker, size_t item, size_t end) {
                Reader &reader = *readers[worker];
                while (item < end) {
                    while (item < end && !reader.is_full()) read(reader, item++);
                    reader.hand_over(*cache,
                                     [&](size_t index, auto ids) { use(worker, index, ids); });
                }
            });
        }
        for (auto &reader : readers) {
            reader->trim();
            idle_.push_back(std::move(reader));
        }
    }

    std::unique_ptr<Splitter> splitter_;
    std::unique_ptr<Phrases> phrases_;
    size_t rows_;
    Alphabet alphabet_;
    nb::object speller_;
    std::shared_ptr<WordCache> cache_;
    std::vector<std::unique_ptr<Reader>> idle_;
};

}  // namespace sifted
