(* The price of anarchy is at most 3/2: Lemmas 6 and 7 of docs/proofs.md, and the theorem. *)

Require Import Overhead.

Definition heavy C := valid C /\ rational (uniform 1) C /\ ~ light C.

Lemma heavy_excesses H : Forall heavy H -> sum excess H <= 0 /\ forall B, In B H -> sum excess H <= excess B.
Proof.
  induction 1 as [|C H (? & ? & ?) _ (? & IH)]; simpl; [split; [lra | easy]|].
  assert (excess C <= 0) by now apply heavy_excess. split; [lra | intros B [<- | ?%IH]; lra].
Qed.

(* It is enough that a coalition's own excess and half its cost cover the total excess. *)
Lemma covered C X : valid C -> rational (uniform 1) C -> X <= excess C + total 1 C / 2 -> segments_owe (2 / 3 * X) C.
Proof. intros HC ? ?. apply rational_segments; try easy. pose proof (excess_and_overhead C HC). lra. Qed.

Lemma nothing_owed e players : e <= 0 -> segments_owe e players.
Proof. intros ? S T _ ?%overhead_nonneg _. lra. Qed.

Definition settled P := segments_owe (2 / 3 * sum excess P) (concat P).

Lemma settled_permuted P P' : Permutation P P' -> settled P' -> settled P.
Proof. intros E H S T E'. rewrite E in E' |- *. now apply H. Qed.

(** * Lemma 6: two or more light coalitions *)

Lemma light_refuses A B P y : valid A -> valid B -> light A -> light B -> q A <= q B -> calm 1 (A :: P) -> In B P ->
  In y B -> 0 < y <= q B -> ~ welcomes 1 A y.
Proof.
  intros HA HB HlA HlB Horder Hcalm HBP Hy Hyq Hwelcome. destruct (calm_pair 1 A B P Hcalm HBP) as (HAB & HBA).
  destruct (smallest_member A HA) as (x & Hx & _ & Hxq). pose proof (q_bounded B HB).
  apply (nobody_moves A B x y); auto; try (unfold light in *; lra). apply HAB, welcome_c; try easy; lra.
Qed.

Lemma refusal_shows A y : valid A -> light A -> 0 < y -> ~ welcomes 1 A y ->
  0 < excess A < y / 2 /\ 1 / 4 + 3 / 4 * excess A < y.
Proof.
  intros HA Hlight Hy Hrefuses. destruct (light_forms A HA Hlight) as (_ & ->).
  assert (~ mass A + 2 * q A + y <= 2) by auto using welcome_b.
  assert (~ y <= 1 - 3 / 8 * (mass A + 2 * q A)) by auto using welcome_d. unfold light in Hlight. lra.
Qed.

Lemma no_three_lights A B C P : Forall valid [A; B; C] -> light A -> light B -> light C -> q A <= q B <= q C ->
  ~ calm 1 (A :: B :: C :: P).
Proof.
  intros (HA & (HB & HC%Forall_inv)%Forall_cons_iff)%Forall_cons_iff HlA HlB HlC Horder Hcalm.
  destruct (smallest_member B HB) as (y & Hy & Hleast & Hyq). destruct (smallest_member C HC) as (z & Hz & _ & Hzq).
  assert (Hrefuses : ~ welcomes 1 A y) by (eapply (light_refuses A B); eauto with datatypes; lra).
  apply refusal_shows in Hrefuses; try easy. apply calm_tail in Hcalm.
  apply (light_refuses B C (C :: P) z); auto with datatypes; [lra|]. pose proof (q_bounded C HC).
  apply welcome_e; try easy; [eapply Forall_impl, Hleast; simpl; intros | unfold light in HlC]; lra.
Qed.

Lemma two_lights A B H : valid A -> valid B -> light A -> light B -> q A <= q B -> Forall heavy H ->
  calm 1 (A :: B :: H) -> settled (A :: B :: H).
Proof.
  intros HA HB HlA HlB Horder Hheavy Hcalm. destruct (heavy_excesses H Hheavy) as (Hsum & Heach).
  destruct (smallest_member B HB) as (y & Hy & Hleast & Hyq).
  assert (Hrefuses : ~ welcomes 1 A y) by (eapply (light_refuses A B); eauto with datatypes).
  apply refusal_shows in Hrefuses; try easy.
  destruct (light_forms A HA HlA), (light_forms B HB HlB). pose proof (q_bounded B HB).
  pose proof (total_at_least_one B HB). pose proof (excess_and_overhead B HB). unfold light in HlB.
  pose proof (proj1 Hcalm) as (HrA & HrB%Forall_inv)%Forall_cons_iff.
  apply segments_owe_concat. cbn [sum]. repeat apply Forall_cons; [apply rational_segments; try easy; lra ..|].
  rewrite Forall_forall in *. intros C HCH. destruct (Hheavy C HCH) as (HC & HrC & _).
  apply covered; try easy. specialize (Heach C HCH). pose proof (total_at_least_one C HC).
  destruct (take_out y B Hy) as (rest & E). destruct rest as [|y' rest].
  - apply Permutation_sym, Permutation_length_1_inv in E. subst B. rewrite q_single in * by easy.
    replace (mass [y]) with y in * by (cbn; lra). destruct (Rle_dec y (1 / 2)); [|lra].
    enough (~ mass C - q C + 2 * y <= 1) by (rewrite total_short by easy; lra). intros Hwelcome%welcome_a; try easy.
    apply (calm_pair 1 [y] C H (calm_tail _ _ _ Hcalm) HCH) in Hwelcome; [|easy].
    pose proof (half_gains_by_joining y C HC). unfold stays in Hwelcome. lra.
  - enough (2 * y <= mass B) by lra. specialize (Hleast y' ltac:(rewrite E; simpl; auto)).
    rewrite E in HB |- *. destruct HB as (_ & ?%Forall_inv_tail%Forall_inv_tail%sums_bounded). rewrite !mass_cons. lra.
Qed.

(** * Lemma 7: one light coalition *)

Section OneLight.
  Variables (A : coalition) (H : partition).
  Hypotheses (HA : valid A) (HlA : light A) (Hheavy : Forall heavy H) (Hcalm : calm 1 (A :: H)).

  Let e := 1 - mass A - 2 * q A.
  Let cheap B := total 1 B / 2 < excess A.

  Lemma cheap_has_a_giant B : In B H -> cheap B ->
    0 < e < 1 / 2 /\ e < mass A /\ excess B < e / 4 - 1 / 2 /\ exists L, In L B /\ 1 < L /\ mass B - L < e.
  Proof.
    intros HBH Hcheap. destruct (proj1 (Forall_forall _ _) Hheavy B HBH) as (HB & _ & HlB).
    destruct (calm_pair 1 A B H Hcalm HBH) as (HAB & HBA). destruct (light_forms A HA HlA) as (_ & EX).
    unfold cheap, light, e in *. pose proof (total_short 1 B HB). pose proof (q_bounded A HA).
    pose proof (q_bounded B HB).
    destruct (smallest_member A HA) as (x & Hx & _ & Hxq).
    assert (Hstays : stays 1 x A B) by (apply HAB, welcome_a; try easy; lra).
    assert (1 < q B).
    { apply Rnot_le_lt. intros ?. destruct (smallest_member B HB) as (y & Hy & _ & Hyq).
      assert (stays 1 y B A) by (apply HBA, welcome_b; try easy; lra).
      destruct (nobody_moves A B x y); try easy; lra. }
    assert (1 - q A < 2 * mass A).
    { unfold stays in Hstays. pose proof (q_bounded (x :: B) ltac:(apply valid_cons; auto; lra)) as Hq.
      rewrite !uniform_short in Hstays by (try apply valid_cons; auto; lra). rewrite mass_cons in *.
      apply Rplus_le_reg_l, cross_le in Hstays; try lra.
      assert ((1 + q (x :: B) - 2 * x) * mass A < 2 * (x + mass B) * mass A) by nra. nra. }
    destruct (largest_member B HB) as (L & HL & _ & HqL).
    pose proof (with_a_giant B L HB HL ltac:(lra)). pose proof (total_parts B HB). pose proof (overhead_nonneg B HB).
    unfold excess at 1. repeat split; try lra. exists L. repeat split; [easy | lra ..].
  Qed.

  Lemma light_and_cheap B : In B H -> cheap B -> segments_owe (e / 2) (A ++ B).
  Proof.
    intros HBH (He & HeA & _ & L & HL & Hgiant & Hrest)%(cheap_has_a_giant B HBH) S T E HS Hbelow.
    destruct (proj1 (Forall_forall _ _) Hheavy B HBH) as (HB & _). pose proof (q_bounded A HA).
    pose proof (above_one_nonneg S). unfold overhead, e in *.
    assert (Hsmall : forall t, In t (A ++ B) -> t < 1 / 2 \/ t = L).
    { intros t [Ht | Ht]%in_app_or.
      - apply member_bounded in Ht as (? & Ht); [|easy]. apply (means 1) in Ht; lra.
      - destruct (take_out L B HL) as (rest & EB). rewrite EB in Ht, HB, Hrest. destruct Ht as [| Ht]; [auto|].
        assert (Hvalid : valid rest) by (split; [now intros -> | apply (Forall_inv_tail (proj2 HB))]).
        apply member_bounded in Ht; [|easy]. rewrite mass_cons in Hrest. lra. }
    assert (Hall : valid (S ++ T)) by (rewrite <- E; auto).
    destruct (largest_member S HS) as (s & Hs & Hmost & Hqs).
    destruct (Hsmall s) as [? | ->]; [rewrite E; auto with datatypes | lra |].
    assert (T = []) as ->.
    { destruct T as [|t T]; [easy|]. specialize (Hbelow L t Hs (in_eq _ _)). apply member_bounded in Hs; [|easy].
      destruct Hall as (_ & (_ & ?%Forall_inv_tail%sums_bounded)%Forall_app).
      apply mass_proper in E. rewrite !mass_app, mass_cons in E. lra. }
    rewrite app_nil_r in E. pose proof (above_one_member S L Hs). pose proof (member_bounded B L HB HL).
    assert (q B <= L) by (apply q_at_most; [easy|]; rewrite <- E in Hmost; now apply Forall_app in Hmost).
    assert (q S * (mass A + mass B) = mass A * q A + mass B * q B) by (rewrite <- E, q_app by easy; field; lra).
    enough (mass A / 2 <= L - q S) by lra. apply (Rmult_le_reg_r (mass A + mass B)); nra.
  Qed.

  Lemma one_light : settled (A :: H).
  Proof.
    destruct (heavy_excesses H Hheavy) as (Hsum & Heach). pose proof (Forall_inv (proj1 Hcalm)).
    destruct (light_forms A HA HlA) as (_ & EX). pose proof (proj1 (Forall_forall _ _) Hheavy) as Hin.
    destruct (Forall_Exists_dec (fun B => ~ cheap B)) with (l := H) as [Hnone | (B & HBH & HB)%Exists_exists].
    { intros B. destruct (Rlt_dec (total 1 B / 2) (excess A)); auto. }
    - apply segments_owe_concat. cbn [sum]. constructor.
      + apply covered; try easy. pose proof (total_at_least_one A HA). lra.
      + rewrite Forall_forall in Hnone |- *. intros C HC. destruct (Hin C HC) as (? & ? & _). apply covered; try easy.
        specialize (Heach C HC). specialize (Hnone C HC). unfold cheap in Hnone. lra.
    - assert (Hcheap : cheap B) by (unfold cheap in *; lra).
      destruct (cheap_has_a_giant B HBH Hcheap) as (He & _ & HXB & _). destruct (take_out B H HBH) as (rest & E).
      apply (settled_permuted _ (A :: B :: rest)); [auto|]. pose proof Hheavy as Hrest. rewrite E in Hrest.
      apply Forall_inv_tail, heavy_excesses in Hrest as (Hsum' & Heach').
      unfold settled. cbn [concat sum]. rewrite app_assoc. apply segments_owe_app.
      + intros S T ? ? ?. eapply Rle_trans, (light_and_cheap B HBH Hcheap S T); try easy. unfold e in *. lra.
      + apply segments_owe_concat, Forall_forall. intros C HC. specialize (Heach' C HC).
        assert (HCH : In C H) by (rewrite E; now right). destruct (Hin C HCH) as (? & ? & _).
        destruct (Rlt_dec (total 1 C / 2) (excess A)) as [(_ & _ & ? & _)%(cheap_has_a_giant C HCH) | ?].
        * apply nothing_owed. unfold e in *. lra.
        * apply covered; try easy. lra.
  Qed.
End OneLight.

(** * The theorem *)

Lemma insert_by_q A L : Sorted (fun A B => q A <= q B) L ->
  exists L', Permutation L' (A :: L) /\ Sorted (fun A B => q A <= q B) L' /\
    forall C, q C <= q A -> HdRel (fun A B => q A <= q B) C L -> HdRel (fun A B => q A <= q B) C L'.
Proof.
  induction 1 as [|B L HL (L' & E & Hsorted & Hhead) HB]; [exists [A]; auto|].
  destruct (Rle_dec (q A) (q B)); [exists (A :: B :: L); auto 6|].
  exists (B :: L'). repeat split.
  - rewrite E. constructor.
  - constructor; [easy | apply Hhead; [lra | easy]].
  - intros C _ ?%HdRel_inv. auto.
Qed.

Lemma lights_first P : Forall valid P -> Forall (rational (uniform 1)) P ->
  exists L H, Permutation P (L ++ H) /\ Forall light L /\ Sorted (fun A B => q A <= q B) L /\ Forall heavy H.
Proof.
  induction 1 as [|C P HC _ IH]; [exists [], []; auto|].
  intros (HrC & (L & H & E & HL & Hsorted & HH)%IH)%Forall_cons_iff.
  destruct (Rlt_dec (mass C + 2 * q C) 2).
  - destruct (insert_by_q C L Hsorted) as (L' & E' & ? & _). exists L', H.
    repeat split; try easy; rewrite E'; simpl; auto.
  - exists L, (C :: H). repeat split; auto using Permutation_cons_app. now constructor.
Qed.

Lemma calm_is_settled P : Forall valid P -> calm 1 P -> settled P.
Proof.
  intros Hvalid Hcalm. destruct (lights_first P Hvalid (proj1 Hcalm)) as (L & H & E & Hlight & Hsorted & Hheavy).
  apply (settled_permuted _ _ E). apply (calm_permuted _ _ _ E) in Hcalm. rewrite E, Forall_forall in Hvalid.
  rewrite Forall_forall in Hlight. destruct L as [|A [|B [|C L]]]; simpl in *.
  - apply nothing_owed. apply heavy_excesses in Hheavy. lra.
  - apply one_light; auto.
  - apply Sorted_inv in Hsorted as (_ & ?%HdRel_inv). apply two_lights; auto.
  - apply Sorted_inv in Hsorted as ((_ & ?%HdRel_inv)%Sorted_inv & ?%HdRel_inv).
    exfalso. apply (no_three_lights A B C (L ++ H)); auto 8.
Qed.

Lemma calm_price r players P O : game r players -> partition_of players P -> partition_of players O -> calm r P ->
  0 <= cost r O /\ cost r P <= 3 / 2 * cost r O.
Proof.
  intros (Hr & Hplayers)%game_valid HP HO Hcalm.
  pose proof (partition_valid _ _ (proj2 Hplayers) HP) as HPvalid. pose proof (partition_valid _ _ (proj2 Hplayers) HO).
  rewrite !(scaled_cost r Hr) by easy. apply (scaled_calm r Hr P HPvalid) in Hcalm.
  apply (scaled_valid r Hr) in Hplayers. apply (scaled_partition r) in HP, HO.
  set (P1 := map (scaled r) P) in *. set (O1 := map (scaled r) O) in *.
  enough (0 <= cost 1 O1 /\ cost 1 P1 <= 3 / 2 * cost 1 O1) by nra. split.
  - pose proof (optimum_pays_an_overhead _ _ 0 Hplayers HO (nothing_owed _ _ (Rle_refl 0))).
    pose proof (small_floor _ (proj2 Hplayers)). lra.
  - apply calm_is_settled in Hcalm; [|apply (partition_valid _ _ (proj2 Hplayers) HP)]. destruct HP as (E & _).
    assert (Howed : segments_owe (2 / 3 * sum excess P1) (scaled r players)) by (intros S T E'; apply Hcalm;
      now rewrite <- E).
    apply (optimum_pays_an_overhead _ O1) in Howed; try easy. unfold floor in Howed. rewrite E, sum_concat in Howed.
    enough (sum excess P1 = cost 1 P1 - 3 / 2 * sum floor P1) by (unfold floor in *; lra).
    clear. induction P1; [simpl; unfold cost; simpl; lra|]. rewrite cost_cons. cbn [sum]. unfold excess at 1. lra.
Qed.

Theorem three_halves_proof : three_halves.
Proof. intros r players P O ? ? ? ?%individually_stable_is_calm. now apply (calm_price r players). Qed.

Theorem core_three_halves_proof : core_three_halves.
Proof. intros r players P O ? ? ? ?%core_stable_is_calm. now apply (calm_price r players). Qed.

Theorem nine_proof : nine.
Proof.
  intros r players P O ? ? ? ?%individually_stable_is_calm. destruct (calm_price r players P O); try easy. lra.
Qed.

Theorem core_nine_proof : core_nine.
Proof. intros r players P O ? ? ? ?%core_stable_is_calm. destruct (calm_price r players P O); try easy. lra. Qed.
