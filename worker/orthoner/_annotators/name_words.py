"""Words that stand beside people's names, so that spans take them in. All are in lower case."""

from orthoner._text.words import word_set

# None that is a common surname too, such as King.
TITLES = word_set(
    """
    mr mrs ms miss mx dr prof professor sir madam president chancellor minister prime senator
    governor mayor secretary chairman ceo herr herrn herren frau präsident präsidentin kanzler
    kanzlerin bundeskanzler bundeskanzlerin ministerin monsieur madame mme mlle président présidente
    ministre señor señora sr sra srta presidente presidenta ministro ministra signor signora sig
    dott senhor senhora dhr mevr meneer mevrouw pani prezydent premier sayın cumhurbaşkanı господин
    госпожа президент президента премьер министр канцлер الرئيس السيد السيدة الدكتور श्री श्रीमती
    """
)
# Greetings, and the words of forms and tickets.
NO_NAMES = word_set(
    """
    the and for you hi hello hey dear thanks thank regards cheers sincerely please my am is it we
    hallo ich und danke dank grüße gruß grüßen mfg lg vg liebe lieber geehrte geehrter damen
    bonjour bonsoir salut merci cordialement je hola gracias soy saludos estimado estimada
    atentamente ciao salve buongiorno grazie sono saluti gentile olá oi obrigado obrigada sou
    prezado prezada atenciosamente beste groeten bedankt witam cześć pozdrawiam dziękuję merhaba
    teşekkürler hej tack kiitos terveisin привет здравствуйте спасибо уважаемый уважаемая я
    customer client agent user name subject call contact ask email phone tel iban bic dob ip support
    kunde kundin konto betreff cliente klant klient клиент
    team all everyone there guys folks world admin zusammen todos equipo equipe tous équipe tutti
    hei moi mvh hilsen ahoj szia üdv halo att γεια ευχαριστώ вітаю дякую
    مرحبا شكرا اسمي שמי תודה नमस्ते धन्यवाद जी 様 さん 先生 女士 입니다 คุณ
    """
)
