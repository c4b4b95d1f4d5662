package hub

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
)

// The files of a tokenizer.
const (
	tokenizerFile   = "tokenizer.json"
	tokenizerConfig = "tokenizer_config.json"
	specialsFile    = "special_tokens_map.json"
	addedFile       = "added_tokens.json"
	wordsFile       = "vocab.txt"  // WordPiece's
	piecesFile      = "vocab.json" // BPE's
	mergesFile      = "merges.txt"
)

type object = map[string]any

// tokenizerSettings are the keys of tokenizer_config.json, over those of special_tokens_map.json.
type tokenizerSettings object

// Tokenizer gives the content of a tokenizer.json that does what the folder's files
// say together. It gives fs.ErrNotExist if they hold no tokenizer.
func (f Folder) Tokenizer() ([]byte, error) {
	var settings tokenizerSettings
	_, specialsErr := f.decode(specialsFile, &settings)
	_, settingsErr := f.decode(tokenizerConfig, &settings)
	sentence, sentenceErr := f.sentenceConfig()
	if err := cmp.Or(specialsErr, settingsErr, sentenceErr); err != nil {
		return nil, err
	}
	data, err := f.text(tokenizerFile)
	if errors.Is(err, fs.ErrNotExist) {
		data, err = f.assembleTokenizer(settings)
	}
	if err != nil {
		return nil, err
	}
	return settings.overrule(data, sentence.Lowercase)
}

// overrule applies the settings that transformers puts above tokenizer.json.
func (s tokenizerSettings) overrule(data []byte, lowercase bool) ([]byte, error) {
	var file struct {
		Normalizer   object `json:"normalizer"`
		PreTokenizer object `json:"pre_tokenizer"`
		Truncation   object `json:"truncation"`
	}
	if json.Unmarshal(data, &file) != nil {
		return data, nil //nolint:nilerr // the tokenizer's reader says what is wrong
	}
	changes := object{}
	class, _ := s["tokenizer_class"].(string)
	if generic := class == "PreTrainedTokenizerFast" || class == "TokenizersBackend"; !generic {
		bertKeys := map[string]string{"do_lower_case": "lowercase", "strip_accents": "strip_accents", "tokenize_chinese_chars": "handle_chinese_chars"}
		if file.Normalizer["type"] == "BertNormalizer" && s.copyTo(file.Normalizer, bertKeys) {
			changes["normalizer"] = file.Normalizer
		}
		if file.PreTokenizer["type"] == "ByteLevel" && s.copyTo(file.PreTokenizer, map[string]string{"add_prefix_space": "add_prefix_space"}) {
			changes["pre_tokenizer"] = file.PreTokenizer
		}
	}
	if lowercase {
		changes["normalizer"] = object{"type": "Sequence", "normalizers": []any{object{"type": "Lowercase"}, file.Normalizer}}
	}
	if side, ok := s["truncation_side"]; ok && (side == "left") != (file.Truncation["direction"] == "Left") {
		changes["truncation"] = object{"max_length": 512, "direction": map[bool]string{true: "Left", false: "Right"}[side == "left"]}
	}
	if len(changes) == 0 {
		return data, nil
	}
	var sections map[string]json.RawMessage
	if err := json.Unmarshal(data, &sections); err != nil {
		return nil, err
	}
	for name, section := range sections {
		if changes[name] == nil {
			changes[name] = section
		}
	}
	return json.Marshal(changes)
}

// copyTo puts the switches that are set into a section, under their names there, and reports whether that changed it.
func (s tokenizerSettings) copyTo(section object, names map[string]string) (changed bool) {
	for ours, theirs := range names {
		if value, ok := s[ours].(bool); ok && section[theirs] != value {
			section[theirs], changed = value, true
		}
	}
	return changed
}

// special gives a special token, which is written as a string or as an object.
func (s tokenizerSettings) special(key, otherwise string) string {
	value := s[key]
	if details, ok := value.(object); ok {
		value = details["content"]
	}
	content, _ := value.(string)
	return cmp.Or(content, otherwise)
}

// assembleTokenizer makes a tokenizer.json of the files that came before that format.
func (f Folder) assembleTokenizer(s tokenizerSettings) ([]byte, error) {
	ids := map[string]int{}
	file, err := f.wordPieces(s, ids)
	if errors.Is(err, fs.ErrNotExist) {
		file, err = f.bytePairs(s, ids)
	}
	if err != nil {
		return nil, err
	}
	if file["added_tokens"], err = f.addedTokens(s, ids); err != nil {
		return nil, err
	}
	return json.Marshal(file)
}

func (f Folder) lines(name string) ([]string, error) {
	data, err := f.text(name)
	return strings.Split(strings.TrimSuffix(strings.ReplaceAll(string(data), "\r\n", "\n"), "\n"), "\n"), err
}

func (f Folder) wordPieces(s tokenizerSettings, ids map[string]int) (object, error) {
	words, err := f.lines(wordsFile)
	if err != nil {
		return nil, err
	}
	if s["word_tokenizer_type"] != nil || s["do_basic_tokenize"] == false {
		return nil, errors.New("its tokenizer does not split words as BERT's does, and has no tokenizer.json")
	}
	for id, word := range words {
		ids[strings.TrimRight(word, " \t")] = id
	}
	frame, err := s.frame("BertProcessing", ids, "[CLS]", "[SEP]")
	return object{
		"normalizer":     object{"type": "BertNormalizer", "clean_text": true, "handle_chinese_chars": true, "lowercase": true},
		"pre_tokenizer":  object{"type": "BertPreTokenizer"},
		"post_processor": frame,
		"model": object{
			"type": "WordPiece", "vocab": ids, "unk_token": s.special("unk_token", "[UNK]"),
			"continuing_subword_prefix": "##", "max_input_chars_per_word": 100,
		},
	}, err
}

func (f Folder) bytePairs(s tokenizerSettings, ids map[string]int) (object, error) {
	merges, err := f.lines(mergesFile)
	if err != nil {
		return nil, err
	}
	if _, err := f.decode(piecesFile, &ids); err != nil {
		return nil, err
	}
	merges = slices.DeleteFunc(merges, func(line string) bool { return line == "" || strings.HasPrefix(line, "#version") })
	frame, err := s.frame("RobertaProcessing", ids, "<s>", "</s>")
	frame["trim_offsets"], frame["add_prefix_space"] = s["trim_offsets"] != false, s["add_prefix_space"] == true
	return object{
		"pre_tokenizer":  object{"type": "ByteLevel", "add_prefix_space": false},
		"post_processor": frame,
		"model":          object{"type": "BPE", "vocab": ids, "merges": merges},
	}, err
}

func (s tokenizerSettings) frame(kind string, ids map[string]int, cls, sep string) (object, error) {
	cls, sep = s.special("cls_token", cls), s.special("sep_token", sep)
	clsID, hasCLS := ids[cls]
	sepID, hasSEP := ids[sep]
	frame := object{"type": kind, "cls": []any{cls, clsID}, "sep": []any{sep, sepID}}
	if !hasCLS || !hasSEP {
		return frame, errors.New("its vocabulary lacks " + cls + " or " + sep)
	}
	return frame, nil
}

// usualSpecials are never split if the vocabulary has them.
var usualSpecials = strings.Fields("[CLS] [SEP] [PAD] [UNK] [MASK] <s> </s> <pad> <unk> <mask>")

func (f Folder) addedTokens(s tokenizerSettings, ids map[string]int) ([]object, error) {
	var added map[string]int
	if _, err := f.decode(addedFile, &added); err != nil {
		return nil, err
	}
	tokens := map[string]object{}
	for content, id := range added {
		tokens[content] = object{"id": id, "content": content, "normalized": true}
	}
	for _, content := range usualSpecials {
		if id, ok := ids[content]; ok {
			tokens[content] = object{"id": id, "content": content, "lstrip": content == "<mask>"}
		}
	}
	detailed, _ := s["added_tokens_decoder"].(object)
	for id, value := range detailed {
		if token, ok := value.(object); ok {
			content, _ := token["content"].(string)
			token["id"], tokens[content] = json.Number(id), token
		}
	}
	var list []object
	for _, content := range slices.Sorted(maps.Keys(tokens)) {
		list = append(list, tokens[content])
	}
	return list, nil
}
