"""What signs are called in each language. Babel does not carry CLDR's names for them.

A sign has a meaning, which is said in running text ("*" is "times"), and may have a name, which is
said when it is spelled out or mentioned ("*" is "star").
"""

from serve_app.text.notation import word_set


def _table(entries: str) -> dict[str, str]:
    """Parses entries like `× times; ÷ divided by`."""
    return dict(entry.split(maxsplit=1) for entry in " ".join(entries.split()).split("; "))


_MEANINGS = {
    "en": """& and; + plus; - minus; = equals; @ at; % percent; ‰ per thousand; ‱ basis points;
        × times; ÷ divided by; ± plus or minus; ∓ minus or plus; ≠ is not equal to;
        ≈ approximately; ~ about; < less than; > greater than; ≤ less than or equal to;
        ≥ greater than or equal to; ≪ much less than; ≫ much greater than; ≡ is equivalent to;
        ∝ is proportional to; √ the square root of; ∛ the cube root of; ^ to the power of;
        ² squared; ³ cubed; ∞ infinity; ∑ the sum of; ∏ the product of; ∫ the integral of;
        ∂ partial; ∆ delta; ∇ nabla; ∈ in; ∉ not in; ⊂ is a subset of; ∪ union; ∩ intersection;
        ∅ the empty set; ∀ for all; ∃ there exists; ¬ not; ∧ and; ∨ or; ∴ therefore; ⇒ implies;
        ⇔ if and only if; ∠ angle; ⊥ is perpendicular to; ∥ is parallel to; ° degrees; § section;
        ¶ paragraph; © copyright; № number; ¢ cents; ₿ bitcoin; → to; ♯ sharp; ♭ flat; ★ stars;
        ↑ up; ↓ down; $ dollars; £ pounds; ¥ yen; ₹ rupees""",
    "es": """& y; + más; - menos; = igual a; @ arroba; % por ciento; ‰ por mil; ‱ por diez mil;
        × por; ÷ entre; ± más o menos; ∓ menos o más; ≠ distinto de; ≈ aproximadamente;
        ~ aproximadamente; < menor que; > mayor que; ≤ menor o igual que; ≥ mayor o igual que;
        ≪ mucho menor que; ≫ mucho mayor que; ≡ equivale a; ∝ proporcional a; √ raíz cuadrada de;
        ∛ raíz cúbica de; ^ elevado a; ² al cuadrado; ³ al cubo; ∞ infinito; ∑ sumatorio de;
        ∏ producto de; ∫ integral de; ∂ parcial; ∆ delta; ∇ nabla; ∈ pertenece a; ∉ no pertenece a;
        ⊂ subconjunto de; ∪ unión; ∩ intersección; ∅ conjunto vacío; ∀ para todo; ∃ existe; ¬ no;
        ∧ y; ∨ o; ∴ por lo tanto; ⇒ implica; ⇔ si y solo si; ∠ ángulo; ⊥ perpendicular a;
        ∥ paralelo a; ° grados; § sección; ¶ párrafo; © copyright; № número; ¢ centavos; ₿ bitcoin;
        → a; ♯ sostenido; ♭ bemol; ★ estrellas;
        ↑ sube; ↓ baja; $ dólares; £ libras; ¥ yenes; ₹ rupias""",
    "fr": """& et; + plus; - moins; = égale; @ arobase; % pour cent; ‰ pour mille; ‱ pour dix mille;
        × fois; ÷ divisé par; ± plus ou moins; ∓ moins ou plus; ≠ différent de; ≈ environ;
        ~ environ; < inférieur à; > supérieur à; ≤ inférieur ou égal à; ≥ supérieur ou égal à;
        ≪ très inférieur à; ≫ très supérieur à; ≡ équivaut à; ∝ proportionnel à; √ racine carrée de;
        ∛ racine cubique de; ^ puissance; ² au carré; ³ au cube; ∞ l'infini; ∑ somme de;
        ∏ produit de; ∫ intégrale de; ∂ d rond; ∆ delta; ∇ nabla; ∈ appartient à;
        ∉ n'appartient pas à; ⊂ inclus dans; ∪ union; ∩ inter; ∅ ensemble vide; ∀ pour tout;
        ∃ il existe; ¬ non; ∧ et; ∨ ou; ∴ donc; ⇒ implique; ⇔ si et seulement si; ∠ angle;
        ⊥ perpendiculaire à; ∥ parallèle à; ° degrés; § paragraphe; ¶ alinéa; © copyright;
        № numéro; ¢ cents; ₿ bitcoin; → à; ♯ dièse; ♭ bémol; ★ étoiles;
        ↑ en hausse de; ↓ en baisse de; $ dollars; £ livres; ¥ yens; ₹ roupies""",
    "it": """& e; + più; - meno; = uguale a; @ chiocciola; % per cento; ‰ per mille;
        ‱ per diecimila; × per; ÷ diviso; ± più o meno; ∓ meno o più; ≠ diverso da; ≈ circa;
        ~ circa; < minore di; > maggiore di; ≤ minore o uguale a; ≥ maggiore o uguale a;
        ≪ molto minore di; ≫ molto maggiore di; ≡ equivale a; ∝ proporzionale a;
        √ radice quadrata di; ∛ radice cubica di; ^ elevato a; ² al quadrato; ³ al cubo; ∞ infinito;
        ∑ sommatoria di; ∏ prodotto di; ∫ integrale di; ∂ parziale; ∆ delta; ∇ nabla;
        ∈ appartiene a; ∉ non appartiene a; ⊂ sottoinsieme di; ∪ unione; ∩ intersezione;
        ∅ insieme vuoto; ∀ per ogni; ∃ esiste; ¬ non; ∧ e; ∨ o; ∴ quindi; ⇒ implica; ⇔ se e solo se;
        ∠ angolo; ⊥ perpendicolare a; ∥ parallelo a; ° gradi; § paragrafo; ¶ capoverso; © copyright;
        № numero; ¢ centesimi; ₿ bitcoin; → a; ♯ diesis; ♭ bemolle; ★ stelle;
        ↑ in aumento di; ↓ in calo di; $ dollari; £ sterline; ¥ yen; ₹ rupie""",
    "pt": """& e; + mais; - menos; = igual a; @ arroba; % por cento; ‰ por mil; ‱ por dez mil;
        × vezes; ÷ dividido por; ± mais ou menos; ∓ menos ou mais; ≠ diferente de;
        ≈ aproximadamente; ~ aproximadamente; < menor que; > maior que; ≤ menor ou igual a;
        ≥ maior ou igual a; ≪ muito menor que; ≫ muito maior que; ≡ equivale a; ∝ proporcional a;
        √ raiz quadrada de; ∛ raiz cúbica de; ^ elevado a; ² ao quadrado; ³ ao cubo; ∞ infinito;
        ∑ somatório de; ∏ produto de; ∫ integral de; ∂ parcial; ∆ delta; ∇ nabla; ∈ pertence a;
        ∉ não pertence a; ⊂ contido em; ∪ união; ∩ interseção; ∅ conjunto vazio; ∀ para todo;
        ∃ existe; ¬ não; ∧ e; ∨ ou; ∴ portanto; ⇒ implica; ⇔ se e somente se; ∠ ângulo;
        ⊥ perpendicular a; ∥ paralelo a; ° graus; § parágrafo; ¶ parágrafo; © copyright; № número;
        ¢ centavos; ₿ bitcoin; → para; ♯ sustenido; ♭ bemol; ★ estrelas;
        ↑ alta de; ↓ queda de; $ dólares; £ libras; ¥ ienes; ₹ rupias""",
    "hi": """& और; + प्लस; - माइनस; = बराबर; @ ऐट; % प्रतिशत; ‰ प्रति हज़ार; ‱ प्रति दस हज़ार; × गुणा;
        ÷ भाग; ± प्लस माइनस; ∓ माइनस प्लस; ≠ बराबर नहीं; ≈ लगभग; ~ लगभग; < लेस दैन; > ग्रेटर दैन;
        ≤ लेस दैन या बराबर; ≥ ग्रेटर दैन या बराबर; ≪ बहुत कम; ≫ बहुत अधिक; ≡ सर्वसम; ∝ समानुपाती;
        √ वर्गमूल; ∛ घनमूल; ^ की घात; ² का वर्ग; ³ का घन; ∞ अनंत; ∑ योग; ∏ गुणनफल; ∫ समाकल; ∂ आंशिक;
        ∆ डेल्टा; ∇ नाब्ला; ∈ सदस्य; ∉ सदस्य नहीं; ⊂ उपसमुच्चय; ∪ यूनियन; ∩ इंटरसेक्शन; ∅ रिक्त समुच्चय;
        ∀ प्रत्येक; ∃ कोई; ¬ नहीं; ∧ और; ∨ या; ∴ इसलिए; ⇒ अतः; ⇔ यदि और केवल यदि; ∠ कोण; ⊥ लंब;
        ∥ समांतर; ° डिग्री; § धारा; ¶ अनुच्छेद; © कॉपीराइट; № नंबर; ¢ सेंट; ₿ बिटकॉइन; → से; ♯ शार्प;
        ♭ फ़्लैट; ★ स्टार;
        ↑ बढ़त; ↓ गिरावट; $ डॉलर; £ पाउंड; ¥ येन; ₹ रुपये""",
    "zh": """& 和; + 加; - 减; = 等于; @ at; % 百分号; ‰ 千分号; ‱ 万分号; × 乘; ÷ 除以; ± 正负;
        ∓ 负正; ≠ 不等于; ≈ 约等于; ~ 约; < 小于; > 大于; ≤ 小于等于; ≥ 大于等于; ≪ 远小于;
        ≫ 远大于; ≡ 恒等于; ∝ 正比于; √ 根号; ∛ 三次根号; ^ 乘方; ² 的平方; ³ 的立方; ∞ 无穷大;
        ∑ 求和; ∏ 求积; ∫ 积分; ∂ 偏; ∆ 德尔塔; ∇ 梯度; ∈ 属于; ∉ 不属于; ⊂ 包含于; ∪ 并; ∩ 交;
        ∅ 空集; ∀ 任意; ∃ 存在; ¬ 非; ∧ 且; ∨ 或; ∴ 所以; ∵ 因为; ⇒ 推出; ⇔ 当且仅当; ∠ 角;
        ⊥ 垂直于; ∥ 平行于; ° 度; § 章节; ¶ 段落; © 版权; № 编号; ¢ 美分; ₿ 比特币; → 到; ♯ 升;
        ♭ 降; ★ 星;
        ↑ 上升; ↓ 下降; ¥ 元""",
    "ja": """& アンド; + プラス; - マイナス; = イコール; @ アット; % パーセント; ‰ パーミル;
        ‱ パーミリアド; × かける; ÷ わる; ± プラスマイナス; ∓ マイナスプラス; ≠ ノットイコール;
        ≈ ニアリーイコール; ~ 約; < 小なり; > 大なり; ≤ 小なりイコール; ≥ 大なりイコール; ≡ 合同;
        ∝ 比例; √ ルート; ∛ 三乗根; ^ のべき乗; ² の二乗; ³ の三乗; ∞ 無限大; ∑ シグマ; ∏ パイ;
        ∫ インテグラル; ∂ ラウンド; ∆ デルタ; ∇ ナブラ; ∈ 属する; ∉ 属さない; ⊂ 部分集合;
        ∪ または; ∩ かつ; ∅ 空集合; ∀ 任意の; ∃ ある; ¬ ノット; ∧ かつ; ∨ または; ∴ ゆえに;
        ∵ なぜならば; ⇒ ならば; ⇔ 同値; ∠ 角; ⊥ 垂直; ∥ 平行; ° 度; § セクション; ¶ 段落;
        © コピーライト; № ナンバー; ¢ セント; ₿ ビットコイン; → から; ♯ シャープ; ♭ フラット;
        ★ つ星; 〒 郵便番号;
        ↑ プラス; ↓ マイナス; $ ドル; ¥ 円""",
}

_NAMES = {
    "en": """. dot; @ at; / slash; : colon; - dash; _ underscore; ? question mark; # hash; & and;
        = equals; % percent; + plus; ~ tilde; * star; ! exclamation mark; $ dollar sign;
        \\ backslash; | pipe; ^ caret; ` backtick""",
    "es": """. punto; @ arroba; / barra; : dos puntos; - guion; _ guion bajo; ? interrogación;
        # almohadilla; & ampersand; = igual; % por ciento; + más; ~ virgulilla; * asterisco;
        ! exclamación; $ dólar; \\ barra invertida; | barra vertical; ^ circunflejo;
        ` acento grave""",
    "fr": """. point; @ arobase; / slash; : deux-points; - tiret; _ tiret bas;
        ? point d'interrogation; # dièse; & et commercial; = égal; % pour cent; + plus; ~ tilde;
        * étoile; ! point d'exclamation; $ dollar; \\ antislash; | barre verticale;
        ^ accent circonflexe; ` accent grave""",
    "it": """. punto; @ chiocciola; / barra; : due punti; - trattino; _ trattino basso;
        ? punto interrogativo; # cancelletto; & e commerciale; = uguale; % per cento; + più;
        ~ tilde; * asterisco; ! punto esclamativo; $ dollaro; \\ barra rovesciata;
        | barra verticale; ^ accento circonflesso; ` accento grave""",
    "pt": """. ponto; @ arroba; / barra; : dois pontos; - hífen; _ sublinhado; ? interrogação;
        # cerquilha; & e comercial; = igual; % por cento; + mais; ~ til; * asterisco; ! exclamação;
        $ cifrão; \\ barra invertida; | barra vertical; ^ circunflexo; ` crase""",
    "hi": """. डॉट; @ ऐट; / स्लैश; : कोलन; - डैश; _ अंडरस्कोर; ? प्रश्नचिह्न; # हैश; & एंड; = बराबर;
        % प्रतिशत; + प्लस; ~ टिल्ड; * स्टार; ! विस्मय चिह्न; $ डॉलर; \\ बैकस्लैश; | पाइप; ^ कैरेट;
        ` बैकटिक""",
    "zh": """. 点; @ at; / 斜杠; : 冒号; - 杠; _ 下划线; ? 问号; # 井号; & 和; = 等于; % 百分号;
        + 加; ~ 波浪号; * 星号; ! 感叹号; $ 美元符号; \\ 反斜杠; | 竖线; ^ 脱字符; ` 反引号""",
    "ja": """. ドット; @ アットマーク; / スラッシュ; : コロン; - ハイフン; _ アンダーバー;
        ? クエスチョン; # シャープ; & アンド; = イコール; % パーセント; + プラス; ~ チルダ;
        * アスタリスク; ! ビックリマーク; $ ドルマーク; \\ バックスラッシュ; | パイプ;
        ^ キャレット; ` バッククォート""",
}

# Each group is a sign followed by the other ways to write it.
_VARIANTS = word_set("-− ≤⩽≦ ≥⩾≧ ≈≃≅≒ ~∼ ×⋅∙∗⨯ ⊂⊆ ∫∬∮ ⇒⟹ ⇔⟺ →⟶➔➜➡ ↑▲⬆ ↓▼⬇ %٪ ★☆⭐")
USUAL_FORM = {variant: signs[0] for signs in _VARIANTS for variant in signs[1:]}

MEANINGS = {language: _table(entries) for language, entries in _MEANINGS.items()}
NAMES = {language: _table(entries) for language, entries in _NAMES.items()}
